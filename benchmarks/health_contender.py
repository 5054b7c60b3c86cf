"""Times the usual libraries on one stage of LPR-MLP. It runs in the peers' environment."""

import importlib
import pickle
import sys
import time

import numpy as np
from contender import best_time


def texture(grey):
    from scipy.ndimage import median_filter
    from skimage.feature import local_binary_pattern

    grey = np.rint((grey - grey.min()) * (255 / np.ptp(grey))).astype(np.uint8)
    grey[1:-1, 1:-1] = median_filter(grey, 3)[1:-1, 1:-1]
    codes = local_binary_pattern(grey, 8, 1, "nri_uniform")[1:-1, 1:-1].astype(np.uint8)
    cells = [cell for band in np.array_split(codes, 3) for cell in np.array_split(band, 3, axis=1)]
    return np.array([np.bincount(cell.ravel(), minlength=59) / cell.size for cell in cells])


def chain(job):
    seconds, features = best_time(lambda: texture(job["grey"]))
    return {"seconds": seconds, "features": features.tolist()}


def relief(job):
    make = importlib.import_module("fast_select").ReliefF
    model = make(n_neighbors=10, discrete_limit=0, backend="cpu", n_jobs=1)
    model.fit(job["rows"][:300], job["labels"][:300])
    seconds, _ = best_time(lambda: model.fit(job["rows"], job["labels"]))
    return {"seconds": seconds, "weights": model.feature_importances_.tolist()}


def pipeline(job):
    """Return the seconds for one picture, and for one fit with no validation or comparison."""
    from PIL import Image
    from sklearn.decomposition import PCA
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import scale
    from skrebate import ReliefF

    start = time.perf_counter()
    for path in job["paths"]:
        texture(np.array(Image.open(path).convert("L")))
    middle = time.perf_counter()
    labels, parts = job["labels"], [PCA(100).fit_transform(np.sqrt(job["textures"]))]
    parts[0] *= 5 / np.sqrt(parts[0].var(axis=0).sum())
    for rows, count in (job["weather"], 6), (job["mechanical"], 8):
        parts.append(scale(ReliefF(count, n_neighbors=10).fit_transform(rows, labels)))
    MLPClassifier(alpha=0.1, random_state=0).fit(np.hstack(parts), labels)
    return {"picture": (middle - start) / len(job["paths"]), "fit": time.perf_counter() - middle}


if __name__ == "__main__":
    stage = {"scikit-image": chain, "fast-select": relief, "skrebate": pipeline}[sys.argv[1]]
    pickle.dump(stage(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
