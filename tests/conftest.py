import shutil
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from samples import QUICK
from stand_in import StandIn

from spanwatch import galloping
from spanwatch.cli import main
from spanwatch.simulation import simulate_galloping

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPANWATCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def spanwatch(tmp_path, monkeypatch, capsys):
    """Run the command line in an empty folder. An unexpected exception fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["spanwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return Finished(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def winter():
    return simulate_galloping(4000, seed=0)


@pytest.fixture(scope="session")
def next_winter():
    return simulate_galloping(2000, seed=1)


@pytest.fixture(scope="session")
def training(winter):
    return galloping.train(winter, settings=QUICK)


@pytest.fixture(scope="session")
def paper_training(winter):
    return galloping.train(winter, method="paper")


@pytest.fixture(scope="session")
def study(winter):
    return galloping.study(winter)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Serve both weather services locally, and make that the default of every fetch."""
    server = StandIn()
    for name in "SPANWATCH_OPEN_METEO_URL", "SPANWATCH_IEM_URL":
        monkeypatch.setenv(name, server.url)
    monkeypatch.setenv("SPANWATCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SPANWATCH_OPEN_METEO_KEY", raising=False)
    yield server
    server.close()


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (chromium := next(found, None)):
        pytest.skip("no Chromium or Chrome on the PATH, so no page was opened")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
