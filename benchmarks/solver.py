"""GaussianSVC and SMOTE beside their peers on one core, then on two threads against one."""

import sys
from functools import partial

from common import is_at_hand, on_one_core, print_row, table, timed

from spanwatch.learn import GaussianSVC
from spanwatch.parallel import map_jobs

_CASES = (
    *(("simulated", rows, 1, 1) for rows in (5000, 20_000, 80_000)),
    *(("icing", rows, 1, 1) for rows in (5000, 20_000, 45_000)),
    *(("icing, SMOTE", rows, 1, 1) for rows in (20_000, 80_000)),
    ("MAGIC", 15_000, 1, 1),
    *(
        (name, 10_000, *setting)
        for name in ("simulated", "icing, SMOTE", "MAGIC")
        for setting in ((100, 1), (10, 16))
    ),
)


def svm() -> None:
    print_row(
        "Table",
        "Rows",
        "C, gamma",
        "Fit, s",
        "× scikit-learn",
        "× intelex",
        "Predict, s",
        "× scikit-learn",
        "× intelex",
        "Labels equal",
        header=True,
    )
    for name, size, penalty, sharpness in (case for case in _CASES if is_at_hand(case[0])):
        rows, labels = table(name)
        settings = {"C": penalty, "gamma": sharpness / rows.shape[1]}
        job = {
            "rows": rows[:size],
            "labels": labels[:size],
            "test": rows[size:][:20_000],
            "settings": settings,
        }
        ours, *peers = (on_one_core(each, job) for each in ("spanwatch", "scikit-learn", "intelex"))
        times = [
            cell
            for step in ("fit", "predict")
            for cell in (f"{ours[step]:.3f}", *(f"{peer[step] / ours[step]:.0f}" for peer in peers))
        ]
        equal = (ours["predicted"] == peers[0]["predicted"]).mean()
        print_row(name, f"{size:,}", f"{penalty}, {sharpness}/d", *times, f"{equal:.2%}")


def smote() -> None:
    print_row("Table", "Rows", "Features", "SMOTE, ms", "× imbalanced-learn", header=True)
    for name, size, features in (
        ("simulated", 5000, 3),
        ("simulated", 80_000, 3),
        ("simulated", 80_000, 7),
        ("icing", 56_000, 7),
        ("MAGIC", 19_000, 10),
    ):
        if is_at_hand(name):
            rows, labels = table(name)
            job = {"rows": rows[:size, :features].copy(), "labels": labels[:size].astype(int)}
            ours, peer = (
                on_one_core(each, job)["fit"] for each in ("spanwatch SMOTE", "imbalanced-learn")
            )
            print_row(name, f"{size:,}", features, f"{1000 * ours:.1f}", f"{peer / ours:.1f}")


def threads() -> None:
    rows, labels = table("simulated")
    model = GaussianSVC().fit(rows[:40_000], labels[:40_000])

    def many_fits(count: int) -> None:
        parts = [slice(start, start + 20_000) for start in range(0, 80_000, 5000)]
        map_jobs(lambda part: GaussianSVC().fit(rows[part], labels[part]), parts, threads=count)

    def large_prediction(count: int) -> None:
        model.set_params(n_jobs=count).predict(rows.repeat(4, axis=0))

    print_row("Job", "Two threads against one", header=True)
    for name, work in (
        ("16 fits of 20,000 rows", many_fits),
        ("Predicting 400,000 rows", large_prediction),
    ):
        one, two = zip(
            *([timed(partial(work, count))[0] for count in (1, 2)] for _ in range(5)), strict=True
        )
        print_row(name, f"{min(one) / min(two):.2f}×")


if __name__ == "__main__":
    for part in svm, smote, threads:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
