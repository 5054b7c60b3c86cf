"""Any result as a summary, as JSON, or as a page."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from importlib import import_module
from typing import Any, Protocol

from spanwatch.files import PathLike, write_text
from spanwatch.report.document import Block, Note
from spanwatch.report.wording import SIMULATED
lazy from spanwatch.report.html import render

# For each kind of result, the modules of its summary and its page. They go by name, so that
# showing one kind imports no other.
_LAYOUTS = frozendict(
    **dict.fromkeys(
        ("Training", "Evaluation", "Prediction", "Update"), ("summaries", "score_pages")
    ),
    **dict.fromkeys(("Inspection", "Fetched"), ("table_summaries", "table_pages")),
    **dict.fromkeys(
        ("Outlook", "StationIce", "Assessment", "Catalogue"), ("outlook_summaries", "outlook_pages")
    ),
    **dict.fromkeys(
        ("HealthTraining", "HealthEvaluation", "HealthPrediction"),
        ("health_summaries", "health_pages"),
    ),
    Study=("summaries", "study_page"),
)
_TOO_BULKY_FOR_JSON = ("DataFrame", "Model")


class Result(Protocol):
    """What any command's one call returns."""

    @property
    def simulated(self) -> bool:
        """Whether it comes from simulated rows."""


def summary(result: Result) -> list[Block]:
    """Return what the command line prints."""
    blocks: list[Block] = _laid_out(result, as_page=False)
    return [Note(SIMULATED), *blocks] if result.simulated else blocks


def to_json(result: object) -> str:
    """Return a result as JSON, with the numbers behind every chart."""
    return json.dumps(result, default=_plain, allow_nan=False)


def to_html(result: Result) -> str:
    """Return a result as one page that needs no other file and no network."""
    return render(_laid_out(result, as_page=True))


def write_report(result: Result, path: PathLike) -> None:
    """Write a result's page, whole or not at all."""
    write_text(path, to_html(result))


def _laid_out(result: Result, *, as_page: bool) -> Any:
    kind = type(result).__name__
    return getattr(
        import_module(f"spanwatch.report.{_LAYOUTS[kind][as_page]}"), f"of_{kind.lower()}"
    )(result)


def _plain(part: object) -> object:
    if is_dataclass(part):
        values = {
            each.name: getattr(part, each.name)
            for each in fields(part)
            if each.name not in ("table", "resamples")
        }
        return {
            name: each
            for name, each in values.items()
            if type(each).__name__ not in _TOO_BULKY_FOR_JSON
        }
    if isinstance(part, date):
        return part.isoformat()
    if isinstance(part, Mapping):
        return dict(part)
    raise TypeError(f"{type(part).__name__} has no JSON form.")
