"""Health models' scores. Name any of `textures`, `lbp`, `deep` and `lost` to run only those."""

import sys
import tempfile

import numpy as np
import polars as pl
from common import DATA, print_row, timed

from spanwatch import health
from spanwatch.health.trials import Trial
from spanwatch.simulation import simulate_health

_DEALINGS = 4


def show(title: str, trial: Trial) -> None:
    print_row(title, "Accuracy", "Macro-F1", "95% interval", header=True)
    for each in trial.scores, *trial.losses, *trial.rivals:
        interval = " to ".join(f"{end:.2f}" for end in each.macro_f1_interval or ())
        print_row(each.name, f"{each.accuracy:.3f}", f"{each.macro_f1:.3f}", interval)
    print(f"\nCalibration error: {trial.scores.calibration_error:.3f}\n")


def textures() -> None:
    paths = sorted((DATA / "textures").glob("*/*"))
    table = pl.DataFrame(
        {"picture": list(map(str, paths)), "label": [path.parent.name for path in paths]}
    )
    table = table.sample(fraction=1, shuffle=True, seed=0)
    folds = table.with_columns(site=(pl.int_range(pl.len()) % 5).cast(pl.String))
    show("Textures, five folds", health.train(folds, method="paper", split="site").held_out)


def webcam(pictures: str) -> None:
    """Our own folds, and then the weeks dealt at random, to show how much is the dealing's luck."""
    samples = DATA / "webcam/samples.csv"
    training = health.train(samples, pictures=pictures, split="weeks")
    show(f"Webcam, `--pictures {pictures}`", training.held_out)
    table = pl.read_csv(samples).with_columns(picture=f"{samples.parent}/" + pl.col("picture"))
    weeks = table["time"].str.to_datetime().dt.truncate("1w").rank("dense").to_numpy() - 1
    print_row("Weeks dealt at random", "Macro-F1", "Best of the paper's five", header=True)
    for seed in range(_DEALINGS):
        folds = np.random.default_rng(seed).permutation(weeks.max() + 1)[weeks] % 5
        dealt = table.with_columns(site=pl.Series(folds).cast(pl.String))
        trial = health.train(dealt, pictures=pictures, split="site").held_out
        best = max(trial.rivals, key=lambda each: each.macro_f1)
        print_row(str(seed), f"{trial.scores.macro_f1:.3f}", f"{best.macro_f1:.3f}, {best.name}")
    print()


def lost() -> None:
    for rows in 900, 4455:
        with tempfile.TemporaryDirectory() as folder:
            samples = simulate_health(folder, rows).samples
            seconds, training = timed(lambda samples=samples: health.train(samples))
        trial = training.held_out
        high = trial.scores.high_levels.rows
        title = f"{rows:,} simulated rows, {high} from level 3 up"
        print_row(title, "Graded", "Accuracy", "Macro-F1", "Too low", "Too high", header=True)
        for each in trial.scores, *trial.losses, *trial.rivals:
            scores = f"{each.accuracy:.3f}", f"{each.macro_f1:.3f}"
            misses = each.high_levels.too_low, each.high_levels.too_high
            print_row(each.name, f"{each.rows:,}", *scores, *map(str, misses))
        print(f"\nScored on {trial.description}. Training took {seconds:.0f} s.\n")


if __name__ == "__main__":
    parts = {
        "textures": textures,
        "lbp": lambda: webcam("lbp"),
        "deep": lambda: webcam("deep"),
        "lost": lost,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
