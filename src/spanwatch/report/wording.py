"""Figures and verdicts in words, alike on the command line and on a page."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from spanwatch.episodes import EventScores
from spanwatch.report.document import Grid
from spanwatch.scoring import Interval, Scores
lazy from spanwatch.galloping.assessment import Comparison
lazy from spanwatch.galloping.labelled import TableSummary
lazy from spanwatch.galloping.training import Fit

SIMULATED = "Simulated data: these figures describe only the simulator, and no real line."
SCORE_NAMES = frozendict(precision="Precision", recall="Recall", f1="F1", pr_auc="PR-AUC")
CANDIDATES = frozendict(svm="Gaussian SVM", trees="boosted trees", blend="blend of SVM and trees")
SAMPLINGS = frozendict(none="no sampling", under="under-sampling", smote="SMOTE")
_FEW_EVENTS = 10


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as ``1 row`` or ``2,000 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float | None, interval: Interval | None = None, style: str = ".2f") -> str:
    """Return a score, with its interval if it has one."""
    if value is None:
        return "n/a"
    return f"{value:{style}}" + (f" ({span(interval, style)})" if interval else "")


def span(interval: Interval, style: str = ".2f") -> str:
    """Return an interval's two ends."""
    return f"{interval[0]:{style}} to {interval[1]:{style}}"


def moment(time: datetime) -> str:
    """Return a time to the minute, with its zone if it has one."""
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def lead(hours: float | None) -> str:
    """Return when an event was first flagged."""
    if hours is None:
        return "missed"
    return (
        f"{abs(hours):.3g} h {'before' if hours > 0 else 'after'} its start"
        if hours
        else "at its start"
    )


def target(data: TableSummary) -> str:
    """Return what is predicted, such as ``icing within 6 h``."""
    return (data.label or "a logged event") + (
        f" within {data.horizon_h:g} h" if data.horizon_h else ""
    )


def verdict(scores: Scores, events: EventScores | None) -> str:
    """Return what the scores mean for someone who would act on the alarms."""
    return " ".join(_verdict_sentences(scores, events))


def _verdict_sentences(scores: Scores, events: EventScores | None) -> Iterator[str]:
    if scores.pr_auc is None or scores.recall is None:
        yield (
            f"None of {counted(scores.rows, 'row')} is positive, and"
            f" {scores.confusion.false_alarms:,} raised an alarm."
        )
        return
    chance, interval = scores.positives / scores.rows, scores.intervals["pr_auc"]
    if (interval[0] if interval else scores.pr_auc) <= chance < 1:
        yield "These rows do not show the model to be better than guessing."
    if scores.precision is None:
        yield f"It raised no alarm, and missed all {counted(scores.positives, 'positive row')}."
    else:
        yield (
            f"It flagged {scores.recall:.0%} of {counted(scores.positives, 'positive row')}, and"
            f" {scores.precision:.0%} of its alarms were right, where guessing would give"
            f" {chance:.1%}."
        )
    if events and events.events:
        when = (
            f", typically {lead(events.median_lead_h)}".replace("its start", "the start")
            if events.caught
            else ""
        )
        yield (
            f"It caught {events.caught:,} of {counted(events.events, 'event')}{when}, with"
            f" {events.false_alarms_per_site_month:.1f} false alarms per site and month."
        )
        if events.events < _FEW_EVENTS:
            yield "So few events make every figure rough."


def score_grid(rows: Sequence[tuple[str, Scores]], rivals: Sequence[Comparison] = ()) -> Grid:
    """Return the four scores of each row of a comparison, with their 95% intervals."""
    rows = [*rows, *((rival.name[0].upper() + rival.name[1:], rival.scores) for rival in rivals)]
    cells = [
        [name, *(figure(getattr(scores, key), scores.intervals[key]) for key in SCORE_NAMES)]
        for name, scores in rows
    ]
    return Grid(["", *SCORE_NAMES.values()], cells)


def table_facts(data: TableSummary) -> list[tuple[str, str]]:
    """Return what a table held, and the rows that were left out."""
    facts = [
        (
            "Rows",
            f"{data.rows_used:,} used of {data.rows_read:,}, at {counted(data.sites, 'site')}",
        ),
        ("Positive", f"{data.positives:,} ({data.positives / data.rows_used:.1%}): {target(data)}"),
    ]
    if data.start and data.end:
        facts.append(("Period", f"{moment(data.start)} to {moment(data.end)}"))
    return facts + [
        (
            "Left out",
            f"{counted(each.rows, 'row')} ({each.positives:,} positive) with {each.why}; first at"
            f" {each.first}",
        )
        for each in data.left_out
    ]


def feature_facts(features: Sequence[str], unused: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the columns that were used, and those that were not, grouped by reason."""
    by_reason: dict[str, list[str]] = {}
    for header, why in unused.items():
        by_reason.setdefault(why, []).append(header)
    passed_over = [
        ("Not used", f"{', '.join(headers)}: {why}") for why, headers in by_reason.items()
    ]
    return [("Features", ", ".join(features)), *passed_over]


def fit_facts(fit: Fit) -> list[tuple[str, str]]:
    """Return what was fitted, and when it raises an alarm."""
    parts = [CANDIDATES[fit.winner], SAMPLINGS[fit.sampling]]
    parts += ["with each site's history"] if fit.uses_history else []
    facts = [("Method", f"{fit.method}: {', '.join(parts)}")]
    if fit.C is not None:
        facts.append(("SVM", f"C = {fit.C:g}, gamma = {fit.gamma:.3g}, on {fit.svm_rows:,} rows"))
    return [*facts, ("Alarm", f"at a probability of {fit.threshold:g} or more")]
