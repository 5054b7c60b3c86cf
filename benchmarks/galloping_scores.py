"""How well each method does on real rows, and how updating compares with training again."""

import lightgbm
import numpy as np
import polars as pl
from common import ICING_HOURS, print_row, public_set, timed
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spanwatch import galloping
from spanwatch.learn import SMOTE
from spanwatch.scoring import Scores

_LATE = pl.col("time_utc") >= "2018-07"


def shown(scores: Scores) -> str:
    return f"{scores.pr_auc:.3f} / {scores.f1:.3f}"


def icing(hours: pl.DataFrame) -> None:
    tasks = [
        (hours.filter(~test), hours.filter(test)) for test in (pl.col("station") == "KSTC", _LATE)
    ]
    print_row("PR-AUC / F1", "KMSN to KSTC", "Before July 2018 to after", header=True)
    for method in "paper", "svm", "trees", "auto":
        models = (
            galloping.train(training, label="icing", method=method).model for training, _ in tasks
        )
        results = [
            galloping.evaluate(model, test) for model, (_, test) in zip(models, tasks, strict=True)
        ]
        print_row(f"`{method}`", *(shown(each.scores) for each in results))
    for rivals in zip(*(each.comparisons for each in results), strict=True):
        print_row(rivals[0].name, *(shown(each.scores) for each in rivals))
    print_row(
        "95% interval of PR-AUC",
        *("{:.2f} to {:.2f}".format(*each.scores.intervals["pr_auc"]) for each in results),
    )
    rates = (
        f"{r.scores.mean_probability:.1%}, {r.comparisons[0].scores.mean_probability:.1%},"
        f" {r.scores.positives / r.scores.rows:.1%}"
        for r in results
    )
    print_row("Mean probability, the same without history, true rate", *rates)


def public_sets() -> None:
    print_row("PR-AUC / F1", "`auto`", "SVC with SMOTE", "LightGBM", header=True)
    for name in "mammography", "MAGIC":
        frame, scores = public_set(name), []
        rows, labels = frame[:, :-1].to_numpy(), frame["label"].to_numpy()
        for training, test in StratifiedKFold(4, shuffle=True, random_state=0).split(rows, labels):
            ours = galloping.evaluate(galloping.train(frame[training]).model, frame[test]).scores
            scaled = StandardScaler().fit(rows[training]).transform(rows)
            svc = SVC(gamma="auto").fit(
                *SMOTE(random_state=0).fit_resample(scaled[training], labels[training])
            )
            trees = lightgbm.train(
                {"objective": "binary", "verbose": -1},
                lightgbm.Dataset(rows[training], labels[training]),
            )
            margins = svc.decision_function(scaled[test]), trees.predict(rows[test], raw_score=True)
            peers = [
                (average_precision_score(labels[test], m), f1_score(labels[test], m > 0))
                for m in margins
            ]
            scores.append([(ours.pr_auc, ours.f1), *peers])
        print_row(name, *(f"{area:.3f} / {f1:.3f}" for area, f1 in np.mean(scores, axis=0)))


def replay(hours: pl.DataFrame) -> None:
    """Train on the first winter, update with each later month, and score on the last winters."""
    early, late = hours.filter(~_LATE), hours.filter(_LATE)
    first_winter = pl.col("time_utc") < "2014-07"
    months = (
        early.filter(~first_winter)
        .sort("time_utc")
        .group_by(pl.col("time_utc").str.head(7).alias("month"), maintain_order=True)
    )
    print_row(
        "Method", "Updated monthly", "Trained at once", "Ratio", "Last update, s", header=True
    )
    for method in "paper", "svm", "trees", "auto":
        model = galloping.train(early.filter(first_winter), label="icing", method=method).model
        for _, month in months:
            seconds, result = timed(lambda: galloping.update(model, month))  # noqa: B023
            model = result.model
        at_once = galloping.train(early, label="icing", method=method).model
        updated, whole = (galloping.evaluate(each, late).scores.pr_auc for each in (model, at_once))
        print_row(
            f"`{method}`",
            f"{updated:.3f}",
            f"{whole:.3f}",
            f"{updated / whole:.2f}",
            f"{seconds:.1f}",
        )


if __name__ == "__main__":
    icing(real := pl.read_csv(ICING_HOURS))
    print()
    public_sets()
    print()
    replay(real)
