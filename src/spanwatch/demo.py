"""``spanwatch demo``: the whole product on a simulated winter, offline."""

import os
import shlex
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from spanwatch import galloping, health, outlook
from spanwatch.files import PathLike, make_folder
from spanwatch.progress import stage
from spanwatch.report.results import write_report
from spanwatch.simulation import simulate_galloping, simulate_health, simulate_line
from spanwatch.simulation.line import FILE_NAMES
from spanwatch.tables.write import write_table

_RECORDS = frozendict({"records.csv": (12_000, 0), "new_records.csv": (3000, 1)})
_SAMPLES, _SAMPLE_ROWS = "health/samples.csv", 900


@dataclass(frozen=True)
class Demo:
    """Where the pages are, by what they show, and the commands that make the same files."""

    pages: dict[str, str]
    commands: list[str]
    inputs_kept: list[str]
    """Input files that were there already, perhaps edited, and were used as they are."""
    outlook: outlook.Outlook = field(repr=False)
    training: galloping.Training = field(repr=False)


def run_demo(folder: PathLike = "spanwatch-demo") -> Demo:
    """Run an outlook and weigh the ice; then train and use both kinds of model."""
    folder = make_folder(folder)
    kept = [
        str(path) for name in (*FILE_NAMES, *_RECORDS, _SAMPLES) if (path := folder / name).exists()
    ]
    commands: list[str] = []
    ahead, training = _physics(folder, commands), _learning(folder, commands)
    with stage("Health"):
        _health(folder, commands)
    pages = {
        "outlook": "outlook.html",
        "galloping model's report": "report.html",
        "study": "study.html",
        "health model's report": "health.html",
    }
    return Demo(
        {what: str((folder / name).resolve()) for what, name in pages.items()},
        commands,
        kept,
        ahead,
        training,
    )


def _physics(folder: Path, commands: list[str]) -> outlook.Outlook:
    line, weather, readings = paths = [folder / name for name in FILE_NAMES]
    today = datetime.now(UTC).date()
    if not any(path.exists() for path in paths):
        commands.append(_command("simulate line --out", folder, f"--start {today}"))
    made = simulate_line(start=today)
    for table, path in zip((made.line, made.weather, made.readings), paths, strict=True):
        if not path.exists():
            write_table(table, path)
    table_path, page, assessed = (
        folder / "outlook.csv",
        folder / "outlook.html",
        folder / "assessed.csv",
    )
    write_report(
        result := outlook.run_outlook(line, weather, readings=readings, out=table_path), page
    )
    commands.append(
        _command(
            "outlook", line, weather, "--readings", readings, "--out", table_path, "--report", page
        )
    )
    write_table(health.assess(readings, line).table, assessed)
    commands.append(_command("health assess", readings, "--line", line, "--out", assessed))
    return result


def _learning(folder: Path, commands: list[str]) -> galloping.Training:
    records, new = (folder / name for name in _RECORDS)
    model, scored = folder / "model.spanwatch", folder / "scored.csv"
    report, evaluation, study = (
        folder / f"{name}.html" for name in ("report", "evaluation", "study")
    )
    for name, (rows, seed) in _RECORDS.items():
        if not (path := folder / name).exists():
            write_table(simulate_galloping(rows, seed), path)
            commands.append(
                _command("simulate galloping --out", path, f"--rows {rows} --seed {seed}")
            )
    training = galloping.train(records)
    training.model.save(model)
    write_report(training, report)
    commands.append(_command("galloping train", records, "--out", model, "--report", report))
    write_table(galloping.predict(model, new).table, scored)
    commands.append(_command("galloping predict", model, new, "--out", scored))
    write_report(galloping.evaluate(model, new), evaluation)
    commands.append(_command("galloping evaluate", model, new, "--report", evaluation))
    with stage("Study"):
        write_report(galloping.study(records), study)
    commands.append(_command("galloping study", records, "--report", study))
    return training


def _health(folder: Path, commands: list[str]) -> None:
    samples, model, page = folder / _SAMPLES, folder / "health.spanwatch", folder / "health.html"
    if not samples.exists():
        simulate_health(samples.parent, _SAMPLE_ROWS)
        commands.append(_command("simulate health --out", samples.parent, f"--rows {_SAMPLE_ROWS}"))
    training = health.train(samples)
    training.model.save(model)
    write_report(training, page)
    commands.append(_command("health train", samples, "--out", model, "--report", page))


def _command(*parts: str | Path) -> str:
    words = [
        word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])
    ]
    return "spanwatch " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(words)
