"""``spanwatch galloping study``: runs the experiments, and gathers their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from spanwatch.galloping.choices import Method, Sampling
from spanwatch.galloping.holdout import site_codes
from spanwatch.galloping.labelled import TableSummary
from spanwatch.galloping.labelling import LabelSource
from spanwatch.galloping.preparation import prepare
from spanwatch.galloping.recipe import Settings, make_recipe
from spanwatch.galloping.studies import balance, generalisation, shapes, subsets
from spanwatch.galloping.studies.bench import Bench
from spanwatch.galloping.studies.claims import Claim, judge_claims
from spanwatch.galloping.studies.subsets import Spare, StandIn, SubsetScore
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource
from spanwatch.tables.settings import read_settings

_SETTINGS = ("C", "gamma", "tol", "max_iter", "svm_rows", "k_neighbors", "test_share")


@dataclass(frozen=True)
class Protocol:
    """How the rows were shared out, and how the subsets were fitted."""

    split: str
    description: str
    fitting_rows: int
    choosing_rows: int
    test_rows: int
    test_positives: int
    weighs_classes: bool
    greedy: bool


@dataclass(frozen=True)
class Study:
    """Paper 1's figures for one table. An experiment that it cannot support is empty.

    Attributes
    ----------
    best, smallest
        The best subset, and the smallest as good. Figures 4 and 6 to 9 use the smallest.
    balance_by_volume
        For each volume, a run at each balance.
    skipped
        Each experiment that was not run, with the reason.
    """

    data: TableSummary
    simulated: bool
    features: Sequence[str]
    unused: Mapping[str, str]
    protocol: Protocol
    distributions: Sequence[shapes.Distribution]
    planes: Sequence[shapes.Plane]
    subsets: Sequence[SubsetScore]
    best: SubsetScore
    smallest: SubsetScore
    stand_ins: Sequence[StandIn]
    spares: Sequence[Spare]
    growing_quiet: Sequence[balance.Run]
    balance_by_volume: Sequence[Sequence[balance.Run]]
    sampling: Sequence[balance.Run]
    sites: Sequence[generalisation.HeldOutGroup]
    winters: Sequence[generalisation.HeldOutGroup]
    claims: Sequence[Claim]
    skipped: Mapping[str, str]
    notes: Sequence[str]


def study(
    source: TableSource,
    *,
    label: str | None = None,
    positive: str | None = None,
    events: TableSource | None = None,
    features: str | Sequence[str] | None = None,
    split: str | None = None,
    horizon: str | timedelta | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> Study:
    """Repeat paper 1's experiments on a labelled table. The arguments are those of `train`."""
    read_settings(Settings, settings or {}, _SETTINGS, "a study")
    recipe = make_recipe(Method.SVM, Sampling.NONE, settings, seed, horizon)
    prepared = prepare(
        source, LabelSource(label, positive, events), features, split, recipe, options
    )
    labelled, examples, holdout = prepared.labelled, prepared.examples, prepared.holdout
    readings = {name: labelled.records.readings[name][labelled.rows] for name in prepared.features}
    bench = Bench(prepared, recipe)

    tried = subsets.search(bench)
    best, smallest = subsets.best_and_smallest(bench, tried)
    distributions = [
        shapes.distribution(name, values, examples.positive) for name, values in readings.items()
    ]
    telling = sorted(
        distributions, key=lambda each: (each.feature not in smallest, -each.kl_divergence)
    )
    on_test = {each.feature: readings[each.feature][bench.test_rows] for each in telling}
    test = bench.test.examples
    growing, volumes = (
        balance.growing_quiet(bench, smallest),
        balance.balance_by_volume(bench, smallest),
    )
    sampling = balance.compare_sampling(
        bench, smallest, [Sampling.NONE, Sampling.UNDER, Sampling.SMOTE]
    )
    sites = generalisation.by_site(bench, examples, *site_codes(labelled))
    winters = generalisation.by_winter(bench, examples)

    one_feature, few_rows = len(readings) < 2, "there are too few training rows of one class"
    skips = {
        "Figure 4": one_feature and "it needs two features",
        "Figure 6": one_feature and "it needs two features",
        "Figure 7": not growing and few_rows,
        "Figure 8": not volumes and few_rows,
        "Each site": not sites and "it needs two sites or more",
        "Each winter": not winters and "it needs rows with times from two winters or more",
    }
    return Study(
        data=labelled.summary(),
        simulated=labelled.table.is_simulated,
        features=prepared.features,
        unused=prepared.unused,
        protocol=Protocol(
            split=holdout.by,
            description=holdout.description,
            fitting_rows=len(bench.fitting),
            choosing_rows=len(bench.choosing.examples),
            test_rows=len(test),
            test_positives=int(test.positive.sum()),
            weighs_classes=bench.weighs_classes,
            greedy=len(readings) > subsets.MOST_FOR_ALL_SUBSETS,
        ),
        distributions=distributions,
        planes=shapes.planes(on_test, test.positive, bench.outcomes[smallest].predicted, seed),
        subsets=[subsets.describe(bench, each) for each in tried],
        best=subsets.describe(bench, best),
        smallest=subsets.describe(bench, smallest),
        stand_ins=subsets.stand_ins(bench, smallest),
        spares=subsets.spares(bench),
        growing_quiet=growing,
        balance_by_volume=volumes,
        sampling=sampling,
        sites=sites,
        winters=winters,
        claims=judge_claims(bench, growing, volumes, sampling),
        skipped={name: why for name, why in skips.items() if why},
        notes=prepared.notes,
    )
