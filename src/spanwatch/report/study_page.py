"""The page of ``study``: paper 1's figures in its order, and then its claims."""

from collections.abc import Iterator

from spanwatch.galloping import Study
from spanwatch.report import study_charts, summaries, wording
from spanwatch.report.document import Block, Chart, Grid, Note, Page, Section
from spanwatch.report.wording import figure

_MOST_PANELS = 16
_MOST_CHANGES = 40


def of_study(result: Study) -> Page:
    """Lay out ``study``."""
    experiments = (
        ("Figure 3", "each feature in the two classes", _distributions),
        ("Figure 4", "where it goes wrong", _planes),
        ("Figure 5", "subsets of the features", _subsets),
        ("Figure 6", "which features stand in for which", _stand_ins),
        ("Figure 7", "more quiet rows", _growing_quiet),
        ("Figure 8", "balance against volume", _balance_by_volume),
        ("Figure 9", "sampling", _sampling),
        ("Each site", "held out in turn", _sites),
        ("Each winter", "held out in turn", _winters),
    )
    sections = [
        Section(
            "Findings",
            [
                Grid([], [*summaries.study_findings(result), *summaries.study_rows(result)]),
                "The experiments and figure numbers follow Wang, Sun, Wu and Yu, arXiv 1911.04467.",
                *map(Note, result.notes),
            ],
        )
    ]
    for name, topic, blocks in experiments:
        skipped = result.skipped.get(name)
        sections.append(
            Section(
                f"{name}: {topic}", [f"Skipped: {skipped}."] if skipped else list(blocks(result))
            )
        )
    rule = (
        "A claim is held if its whole interval exceeds the bound, not held if none of it does,"
        " and otherwise undecided."
    )
    caveat = [Note("These verdicts describe only the simulator.")] if result.simulated else []
    sections.append(
        Section(
            "The paper's claims on this table", [rule, *caveat, summaries.claim_grid(result.claims)]
        )
    )
    title = f"A study of {wording.target(result.data)}"
    return Page(
        title,
        result.data.source,
        result.simulated,
        sections,
    )


def _distributions(result: Study) -> Iterator[Block]:
    ranked = sorted(result.distributions, key=lambda each: -each.kl_divergence)
    caption = (
        "The share of each class's rows by value. A larger KL divergence, in nats, tells the"
        " classes apart better."
    )
    if len(ranked) > _MOST_PANELS:
        caption += f" The {_MOST_PANELS} largest are shown."
    yield Chart(study_charts.distributions(ranked[:_MOST_PANELS]), caption)


def _planes(result: Study) -> Iterator[Block]:
    caption = (
        f"Test rows as judged from {_chosen(result)}. Up to 400 of each kind are drawn, so"
        " mistakes look commoner than they are."
    )
    yield Chart(study_charts.planes(result.planes), caption)


def _subsets(result: Study) -> Iterator[Block]:
    protocol = result.protocol
    method = (
        f"Each subset was fitted once on {protocol.fitting_rows:,} rows, ranked on"
        f" {protocol.choosing_rows:,}"
        f" other training rows, and scored on {protocol.test_rows:,} test rows."
    )
    if protocol.weighs_classes:
        method += (
            " One class is rare, so the SVM weighs both equally and its cut is set on the ranking"
            " rows."
        )
    if protocol.greedy:
        method += " With over ten features the search is greedy: it adds the best one at a time."
    yield method
    caption = (
        "The smallest subset as good as the best is within two standard errors of it on the ranking"
        " rows, taken as at least 0.01 and at most 0.03 of F1."
    )
    yield Chart(study_charts.subsets(result.subsets, result.best, result.smallest), caption)
    rows = [
        [
            ", ".join(each.features),
            figure(each.f1, each.interval, ".3f"),
            f"{each.choosing_f1:.3f}",
            "holds an outcome" if each.holds_outcome else "",
        ]
        for each in sorted(result.subsets, key=lambda each: -each.choosing_f1)
    ]
    yield Grid(
        ["Features", "F1 on test rows", "F1 on ranking rows", ""],
        rows,
        f"All {len(rows):,} subsets",
    )


def _stand_ins(result: Study) -> Iterator[Block]:
    spares = [
        (f"all but {each.feature}", each.change, each.can_be_spared) for each in result.spares
    ]
    if spares:
        caption = (
            "The sensor that can be spared: one feature dropped from the full set. Right of the"
            " dashed line, under 0.02 of F1 is lost."
        )
        yield Chart(study_charts.changes(spares[:_MOST_CHANGES]), caption)
    best_first = sorted(
        result.stand_ins, key=lambda each: (each.added is not None, -(each.change.value or 0))
    )[:_MOST_CHANGES]
    swaps = [
        (f"{each.added or 'nothing'} for {each.dropped}", each.change, each.stands_in)
        for dropped in result.smallest.features
        for each in best_first
        if each.dropped == dropped
    ]
    if swaps:
        yield Chart(
            study_charts.changes(swaps),
            f"Stand-ins: one of {_chosen(result)} replaced by another feature, or by nothing.",
        )


def _growing_quiet(result: Study) -> Iterator[Block]:
    caption = (
        f"{_as_in_paper(result)} The paper holds 2,000 galloping rows fixed; a smaller table uses"
        " as many as it can."
    )
    yield Chart(study_charts.growing_quiet(result.growing_quiet), caption)


def _balance_by_volume(result: Study) -> Iterator[Block]:
    caption = (
        f"{_as_in_paper(result)} The paper's volumes run from 2,000 to 20,000 rows; a smaller"
        " table shrinks them alike."
    )
    yield Chart(study_charts.balance_by_volume(result.balance_by_volume), caption)


def _sampling(result: Study) -> Iterator[Block]:
    yield Chart(
        study_charts.sampling(result.sampling),
        f"{_as_in_paper(result)} An SVM that raises no alarm has no precision.",
    )


def _sites(result: Study) -> Iterator[Block]:
    yield Chart(
        study_charts.held_out_groups(result.sites),
        "An SVM on all features, fitted on the other sites. Near sites share storms, which"
        " flatters it.",
    )


def _winters(result: Study) -> Iterator[Block]:
    yield Chart(
        study_charts.held_out_groups(result.winters),
        "An SVM on all features, fitted on the other winters.",
    )


def _chosen(result: Study) -> str:
    return ", ".join(result.smallest.features)


def _as_in_paper(result: Study) -> str:
    return f"The SVM on {_chosen(result)}, cut at zero as in the paper, with 95% intervals."
