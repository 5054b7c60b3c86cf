"""Training and the study at the paper's size, beside scikit-learn on the same cores."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from common import print_row, timed
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from spanwatch import galloping, write_report, write_table
from spanwatch.galloping.labelling import LabelSource
from spanwatch.galloping.preparation import prepare
from spanwatch.galloping.recipe import make_recipe
from spanwatch.galloping.studies.bench import Bench
from spanwatch.galloping.studies.subsets import search
from spanwatch.learn import SMOTE
from spanwatch.parallel import map_jobs
from spanwatch.simulation import PAPER_ROWS, simulate_galloping

_SAMPLED_SUBSETS = 8


def subsets(records: Path) -> None:
    recipe = make_recipe("svm", "none", None, 0, None)
    bench = Bench(prepare(records, LabelSource(), None, None, recipe, None), recipe)
    ours, tried = timed(lambda: search(bench))

    def with_scikit_learn(subset: frozenset[str]) -> None:
        columns = bench.columns(subset)
        peer = make_pipeline(StandardScaler(), SVC(gamma="auto"))
        peer.fit(bench.fitting.matrix[:, columns], bench.fitting.positive)
        for jury in bench.choosing, bench.test:
            peer.predict(jury.examples.matrix[:, columns])

    sample = list(itertools.islice(tried, 7, None, 16))[:_SAMPLED_SUBSETS]
    peer = timed(lambda: map_jobs(with_scikit_learn, sample))[0] * len(tried) / len(sample)
    whole = timed(lambda: write_report(galloping.study(records), records.with_name("study.html")))[
        0
    ]
    print_row(f"All {len(tried)} subsets", f"{ours:.1f}", f"{peer:,.0f}", f"{peer / ours:.0f}")
    print_row(
        "The whole study with its page", f"{whole:.1f}", f"{peer:,.0f}", f"{peer / whole:.0f}"
    )


def training(records: Path) -> None:
    ours, result = timed(lambda: galloping.train(records))
    frame = simulate_galloping(seed=11)
    rows = scale(frame.select(result.features).to_numpy())
    balanced = SMOTE(random_state=0).fit_resample(rows, np.asarray(frame["galloping"]))
    peer = timed(lambda: SVC(gamma="auto").fit(*balanced))[0]
    print_row(
        "Default training, against one fit after SMOTE",
        f"{ours:.1f}",
        f"{peer:.0f}",
        f"{peer / ours:.1f}",
    )
    write_table(
        simulate_galloping(10 * PAPER_ROWS, seed=11), larger := records.with_name("larger.csv")
    )
    print_row(
        "Default training on ten times the rows",
        f"{timed(lambda: galloping.train(larger))[0]:.1f}",
        "",
        "",
    )


if __name__ == "__main__":
    galloping.train(simulate_galloping(1000))  # compile first
    print_row("Simulated, 80,596 rows", "spanwatch, s", "scikit-learn, s", "Ratio", header=True)
    with tempfile.TemporaryDirectory() as folder:
        write_table(simulate_galloping(seed=11), path := Path(folder, "records.csv"))
        subsets(path)
        training(path)
