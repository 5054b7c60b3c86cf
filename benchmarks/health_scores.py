"""Health models on real pictures. Name `textures`, `lbp` or `deep` to run only those."""

import sys

import polars as pl
from common import DATA, print_row

from spanwatch import health
from spanwatch.health.trials import Trial


def show(title: str, trial: Trial) -> None:
    print_row(title, "Accuracy", "Macro-F1", "95% interval", header=True)
    for each in trial.scores, *trial.losses, *trial.rivals:
        interval = " to ".join(f"{end:.2f}" for end in each.macro_f1_interval or ())
        print_row(each.name, f"{each.accuracy:.3f}", f"{each.macro_f1:.3f}", interval)
    print(f"\nCalibration error: {trial.scores.calibration_error:.3f}\n")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["textures", "lbp", "deep"]
    if "textures" in wanted:
        paths = sorted((DATA / "textures").glob("*/*"))
        table = pl.DataFrame(
            {"picture": list(map(str, paths)), "label": [path.parent.name for path in paths]}
        )
        table = table.sample(fraction=1, shuffle=True, seed=0)
        folds = table.with_columns(site=(pl.int_range(pl.len()) % 5).cast(pl.String))
        show("Textures, five folds", health.train(folds, method="paper", split="site").held_out)
    for pictures in "lbp", "deep":
        if pictures in wanted:
            training = health.train(DATA / "webcam/samples.csv", pictures=pictures, split="weeks")
            show(f"Webcam, `--pictures {pictures}`", training.held_out)
