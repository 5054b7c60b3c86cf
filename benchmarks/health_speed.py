"""LBP, ReliefF and the whole of LPR-MLP, beside the usual libraries."""

import os
import resource
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from common import DATA, on_one_core, print_row, timed
from contender import best_time
from PIL import Image
from sklearn.datasets import make_classification

from spanwatch import health, read_picture, write_table
from spanwatch.health.descriptors import describe
from spanwatch.learn import ReliefF, lbp_features
from spanwatch.parallel import thread_count
from spanwatch.simulation import simulate_health

PHOTOGRAPHS = sorted((DATA / "pictures").iterdir())
_FULL_SIZE = 1920, 1080
_PEER_PICTURES = 12


def chain() -> None:
    print_row(
        "Grey to 531 values", "ms", "× SciPy and scikit-image", "Mass that differs", header=True
    )
    for path in PHOTOGRAPHS:
        lbp_features(grey := read_picture(path))
        seconds, features = best_time(lambda grey=grey: lbp_features(grey))
        theirs = on_one_core("scikit-image", {"grey": grey})
        # The two number their bins differently.
        moved = np.abs(np.sort(features.reshape(9, 59)) - np.sort(theirs["features"])).sum() / 18
        size = f"{grey.shape[1]} by {grey.shape[0]}"
        print_row(
            size, f"{seconds * 1e3:.1f}", f"{theirs['seconds'] / seconds:.0f}", f"{moved:.1%}"
        )


@mock.patch.dict(os.environ, OMP_NUM_THREADS="1")
def relief() -> None:
    print_row("ReliefF, simulated rows", "s", "× fast-select", "Greatest difference", header=True)
    for count in 4455, 20_000:
        rows, labels = make_classification(count, 36, n_informative=8, n_classes=7, random_state=0)
        model = ReliefF().fit(rows[:300], labels[:300])
        seconds, _ = best_time(lambda model=model, given=(rows, labels): model.fit(*given))
        theirs = on_one_core("fast-select", {"rows": rows, "labels": labels})
        difference = np.abs(model.feature_importances_ - theirs["weights"]).max()
        ratio = theirs["seconds"] / seconds
        print_row(f"{count:,} by 36", f"{seconds:.3f}", f"{ratio:.1f}", f"{difference:.0e}")


def pipeline() -> None:
    """Photographs stand in for the drawn pictures; each file differs, so none is found cached."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, SPANWATCH_CACHE=folder),
    ):
        made = simulate_health(folder)
        paths = [Path(folder, name) for name in made.table["picture"]]
        contents = []
        for photograph in PHOTOGRAPHS:
            Image.open(photograph).resize(_FULL_SIZE).save(paths[0], quality=90)
            contents.append(paths[0].read_bytes())
        for row, path in enumerate(paths):
            path.write_bytes(contents[row % len(contents)] + str(row).encode())
        write_table(made.table, made.samples)
        cold, training = timed(lambda: health.train(made.samples, method="paper", split="time"))
        warm, _ = timed(lambda: health.train(made.samples, method="paper", split="time"))
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        columns = made.table.drop("line", "site", "time", "level", "picture", "simulated")
        job = {
            "paths": list(map(str, paths[:_PEER_PICTURES])),
            "textures": describe(paths, training.model.recipe).matrices["lbp"],
            "weather": columns[:, :12].to_numpy(),
            "mechanical": columns[:, 12:].to_numpy(),
            "labels": made.table["level"].to_numpy(),
        }
        theirs = on_one_core("skrebate", job)
    peer = (theirs["picture"] * len(paths) + theirs["fit"]) / thread_count()
    print_row("Training, s", "Again, cached", "Peak GB", "The peers, s", "Ratio", header=True)
    print_row(f"{cold:.0f}", f"{warm:.0f}", f"{peak_gb:.1f}", f"{peer:.0f}", f"{peer / cold:.1f}")


if __name__ == "__main__":
    for part in chain, relief, pipeline:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
