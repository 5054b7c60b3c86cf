import json
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from samples import cold_and_windy

TRAIN = ("galloping", "train", "rows.csv", "--method", "paper", "--out", "model")


def run_afresh(*arguments, cwd=None):
    """Return what a command prints in a process of its own, and the modules that it imports."""
    command = sys.executable, "-X", "importtime", "-m", "spanwatch", *arguments
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd)
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    printed, imported = run_afresh("galloping", "train", "--help")
    assert "--timezone" in printed
    assert not imported & {"numpy", "polars", "numba", "sklearn", "matplotlib"}


def test_scoring_a_few_rows_imports_neither_a_learner_nor_a_compiler(training, winter, tmp_path):
    training.model.save(tmp_path / "model")
    winter[:24].write_csv(tmp_path / "rows.csv")
    command = "galloping", "predict", "model", "rows.csv", "--out", "out.csv"
    run_afresh(*command, cwd=tmp_path)  # it may have to compile
    _, imported = run_afresh(*command, cwd=tmp_path)
    assert pl.read_csv(tmp_path / "out.csv").height == 24
    assert not imported & {"sklearn", "lightgbm", "matplotlib", "scipy.linalg", "numba.np.linalg"}


def test_the_demo_prints_commands_that_make_its_files_and_keeps_edits(spanwatch, monkeypatch):
    monkeypatch.setattr(
        "spanwatch.demo._RECORDS", {"records.csv": (1200, 0), "new_records.csv": (400, 1)}
    )
    monkeypatch.setattr("spanwatch.demo._SAMPLE_ROWS", 120)
    printed = spanwatch("demo", "--out", "my demo").out
    assert "Simulated" in printed
    assert str(Path("my demo/report.html").resolve()) in printed
    made = {path: path.read_bytes() for path in Path("my demo").rglob("*.*")}
    for path in made:
        path.unlink()
    for line in printed.splitlines():
        if line.startswith("  spanwatch "):
            assert spanwatch(*shlex.split(line)[1:]).status == 0
    assert [path.name for path in made if path.read_bytes() != made[path]] == []

    edited = Path("my demo/new_records.csv")
    pl.read_csv(edited)[:50].write_csv(edited)
    assert json.loads(spanwatch("demo", "--out", "my demo", "--json").out)["inputs_kept"]
    assert pl.read_csv(edited).height == pl.read_csv("my demo/scored.csv").height == 50


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("csv", pl.read_csv), ("parquet", pl.read_parquet), ("xlsx", pl.read_excel)],
)
def test_train_predict_evaluate_and_update(spanwatch, suffix, read):
    spanwatch("simulate", "galloping", "--out", "rows.csv", "--rows", 1500)
    spanwatch("simulate", "galloping", "--out", "new.parquet", "--rows", 500, "--seed", 1)
    trained = json.loads(spanwatch(*TRAIN, "--json").out)
    assert (
        trained["simulated"],
        trained["held_out"]["split"],
        trained["random_split"]["split"],
    ) == (True, "time", "random")
    assert (
        "Simulated"
        in spanwatch("galloping", "predict", "model", "new.parquet", "--out", f"out.{suffix}").out
    )
    scored = read(f"out.{suffix}")
    scores = json.loads(spanwatch("galloping", "evaluate", "model", "new.parquet", "--json").out)[
        "scores"
    ]
    assert scores["confusion"]["hits"] == scored.filter(galloping=1, predicted=1).height
    assert (
        "2,000 rows"
        in spanwatch("galloping", "update", "model", "new.parquet", "--out", "model").out
    )


def test_a_study_lists_its_subsets_as_json(spanwatch):
    cold_and_windy(300, 100).write_csv("rows.csv")
    subsets = json.loads(spanwatch("galloping", "study", "rows.csv", "--json").out)["subsets"]
    assert subsets[0]["features"] == ["wind_speed_m_s"]
    assert len(subsets) == 7
    assert all(0 <= each["f1"] <= 1 for each in subsets)


def test_a_mapping_file_does_what_the_options_do(spanwatch):
    cold_and_windy().rename({"wind_speed_m_s": "Spd"}).write_csv("rows.csv")
    Path("map.toml").write_text('[column]\nSpd = "wind_speed"\n[unit]\nSpd = "km/h"\n')
    by_options = spanwatch(*TRAIN, "--column", "Spd=wind_speed", "--unit", "Spd=km/h")
    assert by_options.status == 0
    assert spanwatch(*TRAIN, "--mapping", "map.toml") == by_options


def with_cell(column, row, text):
    table = cold_and_windy().cast(pl.String)
    table[row, column] = text
    return table.write_csv()


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", (), ["empty"]),
        ("wind_speed_m_s,galloping\n", (), ["no rows"]),
        (cold_and_windy().drop("galloping").write_csv(), (), ['"galloping"', "--label"]),
        (cold_and_windy().write_csv(), ("--label", "galoping"), ['Did you mean "galloping"']),
        (cold_and_windy(50, 0).write_csv(), (), ['"galloping"', "0 usable galloping rows", "Add"]),
        (cold_and_windy(50, 2).write_csv(), (), ["2 usable galloping rows", "at least 4"]),
        (with_cell("air_temp_c", 7, "cold"), (), ["line 9", '"air_temp_c"', '"cold"', "Correct"]),
        (with_cell("galloping", 3, "maybe"), (), ["line 5", '"maybe"', "yes/no"]),
        (cold_and_windy().with_columns(air_temp_c=None).write_csv(), (), ['"air_temp_c"', "empty"]),
        (cold_and_windy().write_csv(), ("--set", "C=-1"), ["C=-1", "greater than 0"]),
        (cold_and_windy().write_csv(), ("--set", "depth=3"), ['no setting "depth"']),
        (cold_and_windy().write_csv(), ("--horizon", "6h"), ["time column"]),
        (cold_and_windy().write_csv(), ("--split", "site"), ["site column"]),
        (cold_and_windy().write_csv(), ("--report", "absent/page.html"), ["does not exist"]),
        (cold_and_windy().write_csv(), ("--report", "rows.csv"), ["overwrite"]),
    ],
    ids=lambda part: part[0] if isinstance(part, list) else "",
)
def test_bad_input_is_explained_and_loses_nothing(spanwatch, content, options, words):
    Path("rows.csv").write_text(content)
    Path("model").write_text("an earlier model")
    done = spanwatch(*TRAIN, *options)
    assert (done.status, done.out) == (2, "")
    assert [word for word in words if word not in done.err] == []
    assert Path("model").read_text() == "an earlier model"
    assert {path.name for path in Path().iterdir()} == {"rows.csv", "model"}


def test_rows_left_out_are_counted(spanwatch):
    Path("rows.csv").write_text(with_cell("air_temp_c", 7, None))
    printed = spanwatch(*TRAIN).out
    assert "99 used of 100" in printed
    assert "first at line 9" in printed


def test_headers_reach_the_terminal_as_plain_text(spanwatch):
    cold_and_windy().with_columns(pl.lit(1).alias("[/bold]\x1b[2J")).write_csv("rows.csv")
    assert "[/bold] [2J" in spanwatch(*TRAIN).out


def test_long_work_shows_progress_on_a_terminal(spanwatch, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    cold_and_windy().write_csv("rows.csv")
    done = spanwatch(*TRAIN, "--json")
    assert "Writing" in done.err
    assert json.loads(done.out)["data"]["rows_used"] == 100
