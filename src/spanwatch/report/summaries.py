"""The short account of each result. The command line prints it, and a page opens with it."""

from collections.abc import Sequence

from spanwatch.report import wording
from spanwatch.report.document import Block, Grid, Note
from spanwatch.report.wording import counted, figure, moment
lazy from spanwatch.galloping import Evaluation, Prediction, Study, Training, Update
lazy from spanwatch.galloping.studies.claims import Claim
lazy from spanwatch.galloping.studies.subsets import SubsetScore

_ALARMS_SHOWN = 5


def of_training(result: Training) -> list[Block]:
    """Summarise ``train``."""
    held_out = result.held_out
    facts = [
        *wording.table_facts(result.data),
        *wording.feature_facts(result.features, result.unused),
        *wording.fit_facts(result.fit),
        ("Held out", f"{held_out.description} ({counted(held_out.scores.rows, 'row')})"),
    ]
    return [
        Grid([], facts),
        training_scores(result),
        wording.verdict(held_out.scores, held_out.events),
        *map(Note, result.notes),
    ]


def training_scores(result: Training) -> Grid:
    """Return the headline scores, its rivals on the same rows, and the paper's split."""
    split = result.held_out.split
    headline = "Random split, as in the paper" if split == "random" else f"Held out by {split}"
    grid = wording.score_grid([(headline, result.held_out.scores)], result.comparisons)
    if result.random_split is None:
        return grid
    random = wording.score_grid([("Random split, as in the paper", result.random_split.scores)])
    return Grid(grid.headers, [*grid.rows, *random.rows])


def of_evaluation(result: Evaluation) -> list[Block]:
    """Summarise ``evaluate``."""
    return [
        Grid([], wording.table_facts(result.data)),
        wording.score_grid([("This model", result.scores)], result.comparisons),
        wording.verdict(result.scores, result.events),
        *map(Note, result.notes),
    ]


def of_prediction(result: Prediction, alarms_shown: int = _ALARMS_SHOWN) -> list[Block]:
    """Summarise ``predict``."""
    ahead = f", for the next {result.horizon_h:g} h" if result.horizon_h else ""
    facts = [
        ("Rows", f"{result.rows:,}"),
        (
            "Alarms",
            f"{counted(result.alarms, 'row')} at a probability of {result.threshold:g} or"
            f" more{ahead}",
        ),
    ]
    if result.unjudged:
        facts.append(
            (
                "Unknown",
                f"{counted(result.unjudged, 'row')} could not be judged; the reason column"
                " says why",
            )
        )
    facts += [("Flagged", f"{counted(rows, 'row')}: {flag}") for flag, rows in result.flags.items()]
    blocks: list[Block] = [Grid([], facts)]
    if alarms := result.alarm_list[:alarms_shown]:
        rows = [
            [a.site, moment(a.start), moment(a.end), f"{a.probability:.2f}", a.reason]
            for a in alarms
        ]
        blocks += [
            f"The most likely {len(alarms):,} of {counted(len(result.alarm_list), 'spell')} of"
            " alarms:",
            Grid(["Site", "From", "To", "Peak", "Main reasons"], rows),
        ]
    return [*blocks, *map(Note, result.notes)]


def of_update(result: Update) -> list[Block]:
    """Summarise ``update``."""
    facts = wording.table_facts(result.data)
    if result.share_seen:
        facts.append(
            ("Given before", f"about {result.share_seen:.0%} of these rows, which count once")
        )
    facts.append(
        ("Kept", f"{result.rows_kept:,} rows, standing for about {result.rows_represented:,}")
    )
    facts += wording.fit_facts(result.fit) if result.fit else [("Model", "unchanged")]
    drifts = [
        Note(
            f"Drift: {each.feature} has a median of {each.median_now:g} against"
            f" {each.median_before:g}"
            f" in training (distance {each.distance:.2f}). Check the sensor and its unit."
        )
        for each in result.drift
        if each.drifted
    ]
    before = wording.score_grid([("The old model on these rows", result.before)])
    return [
        Grid([], facts),
        before,
        *drifts,
        *([] if drifts else ["No drift from the training rows."]),
        *map(Note, result.notes),
    ]


def of_study(result: Study) -> list[Block]:
    """Summarise ``study``."""
    claims = Grid(
        ["The paper's claim", "On this table"],
        [[each.claim, each.verdict] for each in result.claims],
    )
    return [
        Grid([], [*study_rows(result), *study_findings(result)]),
        claims,
        *map(Note, result.notes),
    ]


def study_rows(result: Study) -> list[tuple[str, str]]:
    """Return the rows and features of a study."""
    held_out = f"{result.protocol.description} ({counted(result.protocol.test_rows, 'row')})"
    return [
        *wording.table_facts(result.data),
        *wording.feature_facts(result.features, result.unused),
        ("Held out", held_out),
    ]


def study_findings(result: Study) -> list[tuple[str, str]]:
    """Return a study's answers to an engineer's questions."""
    spared = [each.feature for each in result.spares if each.can_be_spared]
    return [
        (
            "Subsets tried",
            f"{len(result.subsets):,}{', greedily' if result.protocol.greedy else ''}",
        ),
        ("Best", _subset(result.best)),
        ("Smallest as good", _subset(result.smallest)),
        (
            "Can be spared",
            f"any one of {', '.join(spared)}"
            if len(spared) > 1
            else spared[0]
            if spared
            else "none for certain",
        ),
        *(("Skipped", f"{name}: {why}") for name, why in result.skipped.items()),
    ]


def claim_grid(claims: Sequence[Claim]) -> Grid:
    """Return each claim with its evidence."""
    rows = [
        [
            each.claim,
            each.verdict,
            each.measure,
            "this table cannot test it"
            if each.value is None
            else figure(each.value, each.interval, "z.3f"),
            f"{each.bound:g}",
        ]
        for each in claims
    ]
    return Grid(["Claim", "Verdict", "Measure", "Here (95% interval)", "Must exceed"], rows)


def _subset(subset: SubsetScore) -> str:
    return f"{', '.join(subset.features)}: F1 {figure(subset.f1, subset.interval)}"
