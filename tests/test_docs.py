"""The manual is current, its links lead somewhere, and its examples run."""

import re
import runpy
import shlex
from itertools import pairwise
from pathlib import Path

import polars as pl
import pytest
from lines import RAIN, weather

from spanwatch import write_table
from spanwatch.simulation import simulate_galloping, simulate_health, simulate_line

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Installing, the demo, the service and the cluster have tests of their own.
TESTED_ELSEWHERE = re.compile(r"\bpip install|^spanwatch (demo|serve)\b|--cluster\b|^(dask|curl) ")
PAGES_TESTED_ELSEWHERE = ("cluster.md", "service.md", "operator.md")
FEWER_ROWS = {"galloping": "1200", "health": "60"}


def shown_header(page, opening):
    """Return the names in the row of a page's sample that opens so."""
    row = next(line for line in page.read_text().splitlines() if line.startswith(opening))
    return re.split(r" \| |,", row.strip("| "))


def demo_files(_):
    simulate_line(14).write(folder := Path("spanwatch-demo"))
    write_table(simulate_galloping(600), folder / "records.csv")
    write_table(simulate_galloping(100, seed=1), folder / "new_records.csv")
    simulate_health(folder / "health", 60)


def engineers_files(page):
    towers = [
        ("Ridge", f"T{n}", f"60°06'{11 * n:02}\"N", "10°12'00\"E", 24, "Drake", 15)
        for n in range(4)
    ]
    write_table(pl.DataFrame(towers, shown_header(page, "| Circuit"), orient="row"), "towers.xlsx")
    weather((48, RAIN)).write_csv("forecast.csv", datetime_format="%d.%m.%Y %H:%M")


def analysts_files(page):
    for name, seed in ("export.csv", 0), ("next_export.csv", 1):
        rows = simulate_galloping(600, seed).select(
            "site", pl.col("time").dt.to_string("%Y/%-m/%-d %-H:%M"), "wind_speed_m_s",
            "air_temp_c", "humidity_pct", "precipitation_mm", "radial_ice_mm",
            pl.col("galloping").cast(int).replace_strict({0: "正常", 1: "舞动"}),
        )  # fmt: skip
        rows.columns = shown_header(page, "杆塔号")
        Path(name).write_text(f"输电线路在线监测数据\n{rows.write_csv()}", "gbk")


READERS_FILES = {
    "README.md": demo_files,
    "duty-engineer.md": engineers_files,
    "analyst.md": analysts_files,
    "fetch.md": lambda _: simulate_line(8).write("."),
}
"""What a page takes its reader to have already."""


def commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        if (words := shlex.split(line, comments=True)) and not TESTED_ELSEWHERE.search(line):
            if words[:2] == ["spanwatch", "simulate"] and words[2] in FEWER_ROWS:
                words += ["--rows", FEWER_ROWS[words[2]]]
            yield words


def test_the_vocabulary_page_is_current():
    page = runpy.run_path(DOCS / "make_vocabulary.py")["page"]()
    assert (DOCS / "vocabulary.md").read_text() == page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_map_of_the_papers_names_code_that_exists():
    named = re.findall(r"`([\w/]+\.py)`", (DOCS / "papers.md").read_text())
    assert named
    assert [name for name in named if not (ROOT / "src" / "spanwatch" / name).exists()] == []


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name not in PAGES_TESTED_ELSEWHERE
        and re.search("^```(sh|python)", page.read_text(), re.MULTILINE)
    ],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, spanwatch, monkeypatch):
    if page.name in READERS_FILES:
        READERS_FILES[page.name](page)
    notebook = {}
    for language, example in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(example, notebook)
        elif language == "toml" and (name := re.match(r"# (\S+)\n", example)):
            Path(name[1]).write_text(example)
        for program, *arguments in commands(example) if language == "sh" else ():
            if program == "cd":
                monkeypatch.chdir(*arguments)
                continue
            assert program == "spanwatch"
            finished = spanwatch(*arguments)
            assert finished.status in ((3, 4) if "--fail-at" in arguments else (0,)), finished.err
            for option, path in pairwise(arguments):
                assert option not in ("--out", "--report") or Path(path).exists()
