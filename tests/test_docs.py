import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_vocabulary_page_is_current():
    page = runpy.run_path(ROOT / "docs" / "make_vocabulary.py")["page"]()
    assert (ROOT / "docs" / "vocabulary.md").read_text() == page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in target.read_text().lower()


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL
    ):
        exec(example, {})
    assert {"report.html", "scored.xlsx"} <= {path.name for path in tmp_path.iterdir()}
