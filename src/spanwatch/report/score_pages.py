"""The pages of ``train``, ``evaluate``, ``predict`` and ``update``."""

from collections.abc import Iterator, Sequence

from spanwatch.episodes import EventScores
from spanwatch.galloping import Evaluation, Prediction, Training, Update
from spanwatch.galloping.assessment import Comparison
from spanwatch.report import score_charts, summaries, wording
from spanwatch.report.document import Block, Chart, Grid, Note, Page, Section, Tiles
from spanwatch.report.wording import counted, figure, moment
from spanwatch.scoring import Scores

_LONGEST_LIST = 500
_KEY = (
    "Precision is the share of alarms that were right, and recall the share of positive rows that"
    " were flagged; F1 balances the two. PR-AUC is the precision averaged over all thresholds."
    " Brackets hold 95% intervals, from resampling whole blocks of rows."
)


def of_training(result: Training) -> Page:
    """Lay out ``train``."""
    held_out, fit = result.held_out, result.fit
    scored_on = (
        f"Scored on {held_out.description}: {counted(held_out.scores.rows, 'row')} that played no"
        " part in training."
    )
    scores: list[Block] = [summaries.training_scores(result), _KEY]
    if result.random_split:
        scores.append(
            "The random split is scored on other rows than the rest. It puts readings of one"
            " storm on"
            " both sides, so it tends to flatter a model; plan on the first line."
        )
    model: list[Block] = [
        Grid(
            [],
            [
                *wording.table_facts(result.data),
                *wording.feature_facts(result.features, result.unused),
                *wording.fit_facts(fit),
            ],
        ),
        "The saved model was then fitted on all of the rows.",
    ]
    if len(fit.candidates) > 1:
        rows = [
            [wording.CANDIDATES[name], f"{area:.3f}", "chosen" if name == fit.winner else ""]
            for name, area in fit.candidates.items()
        ]
        model.append(Grid(["Candidate", "PR-AUC in blocked validation on training rows", ""], rows))
    drivers = Chart(
        score_charts.drivers(result.drivers),
        "Each reading is shuffled together with its history, on the held-out rows. Readings that"
        " say the same thing share the credit.",
    )
    return Page(
        f"A model of {wording.target(result.data)}",
        result.data.source,
        result.simulated,
        [
            _verdict(held_out.scores, held_out.events, result.notes, scored_on),
            Section("Scores", scores),
            *_evidence(held_out.scores, held_out.events, result.comparisons, held_out.threshold),
            Section("What drives it", [drivers]),
            Section("Data and model", model),
        ],
    )


def of_evaluation(result: Evaluation) -> Page:
    """Lay out ``evaluate``."""
    grid = wording.score_grid([("This model", result.scores)], result.comparisons)
    return Page(
        f"Evaluation against {wording.target(result.data)}",
        result.data.source,
        result.simulated,
        [
            _verdict(
                result.scores,
                result.events,
                result.notes,
                f"Scored on {counted(result.scores.rows, 'row')}.",
            ),
            Section("Scores", [grid, _KEY]),
            *_evidence(result.scores, result.events, result.comparisons, result.threshold),
            Section("Data", [Grid([], wording.table_facts(result.data))]),
        ],
    )


def of_prediction(result: Prediction) -> Page:
    """Lay out ``predict``."""
    section = Section("Alarms", summaries.of_prediction(result, _LONGEST_LIST))
    return Page("Galloping prediction", result.source, result.simulated, [section])


def of_update(result: Update) -> Page:
    """Lay out ``update``."""
    rows = [
        [
            each.feature,
            f"{each.median_before:g}",
            f"{each.median_now:g}",
            f"{each.distance:.2f}",
            "drifted" if each.drifted else "",
        ]
        for each in result.drift
    ]
    drift = Grid(["Feature", "Median in training", "Median now", "Distance", ""], rows)
    key = (
        "The distance is the largest gap between the two distributions, from 0 to 1, in the same"
        " season where the model knows it."
    )
    sections = [Section("Summary", summaries.of_update(result)), Section("Drift", [drift, key])]
    return Page("Model update", result.data.source, result.simulated, sections)


def _verdict(
    scores: Scores, events: EventScores | None, notes: Sequence[str], scored_on: str
) -> Section:
    tiles = [
        (
            name,
            figure(getattr(scores, key)),
            wording.span(interval) if (interval := scores.intervals[key]) else "",
        )
        for key, name in wording.SCORE_NAMES.items()
    ]
    if events:
        tiles += [
            (
                "Events caught",
                f"{events.caught:,} of {events.events:,}",
                f"{events.caught_by_start:,} by their start",
            ),
            ("False alarms", f"{events.false_alarms_per_site_month:.1f}", "per site and month"),
        ]
    return Section(
        "Verdict", [wording.verdict(scores, events), scored_on, *map(Note, notes), Tiles(tiles)]
    )


def _evidence(
    scores: Scores, events: EventScores | None, rivals: Sequence[Comparison], threshold: float
) -> Iterator[Section]:
    charts = [
        Chart(
            score_charts.calibration(scores),
            "Calibration: on the dashed line, a stated 30% comes true 30% of the time.",
            wide=False,
        )
    ]
    if scores.positives:
        caption = "Precision and recall as the threshold moves. Higher is better."
        charts.insert(0, Chart(score_charts.precision_recall(scores, rivals), caption, wide=False))
    yield Section("Curves", charts)
    if events:
        yield Section("Events and false alarms", list(_events(events)))
    cells = scores.confusion
    matrix = [
        ["Positive rows", f"{cells.hits:,} hits", f"{cells.misses:,} misses"],
        ["Quiet rows", f"{cells.false_alarms:,} wrongly alarmed", f"{cells.quiet:,} rightly quiet"],
    ]
    rule = f"In rows, with an alarm at a probability of {threshold:g} or more."
    yield Section("Confusion matrix", [Grid(["", "Alarm", "No alarm"], matrix), rule])


def _events(events: EventScores) -> Iterator[Block]:
    caption = (
        "An event is a run of positive rows at one site, with breaks under three hours joined. A"
        " false"
        f" alarm is a run of alarms that touches none. Alarms were on for {events.alarm_share:.1%}"
        " of the rows."
    )
    if len(events.sites) > score_charts.MOST_SITES:
        caption += f" The {score_charts.MOST_SITES} sites with the most misses are shown."
    yield Chart(score_charts.timeline(events), caption)
    sites = [
        [
            each.site,
            f"{each.months:.1f}",
            f"{each.events:,}",
            f"{each.caught:,}",
            f"{each.false_alarms:,}",
        ]
        for each in events.sites[:_LONGEST_LIST]
    ]
    yield Grid(
        ["Site", "Months", "Events", "Caught", "False alarms"],
        sites,
        _list_title("site", len(events.sites)),
    )
    listed = [
        [each.site, moment(each.start), moment(each.end), wording.lead(each.lead_h)]
        for each in events.event_list[:_LONGEST_LIST]
    ]
    if listed:
        yield Grid(
            ["Site", "Start", "End", "First flagged"], listed, _list_title("event", events.events)
        )


def _list_title(noun: str, count: int) -> str:
    return (
        f"Each {noun}"
        if count <= _LONGEST_LIST
        else f"The first {_LONGEST_LIST} of {counted(count, noun)}"
    )
