"""Times one library on a job from standard input. It may run in the peers' environment."""

import importlib
import os
import pickle
import sys
import time

_CLASSES = {
    "spanwatch": ("spanwatch.learn", "GaussianSVC"),
    "scikit-learn": ("sklearn.svm", "SVC"),
    "intelex": ("sklearnex.svm", "SVC"),
    "spanwatch SMOTE": ("spanwatch.learn", "SMOTE"),
    "imbalanced-learn": ("imblearn.over_sampling", "SMOTE"),
}
_SECONDS_TO_SPEND = 3
_MOST_RUNS = 25


def best_time(work):
    """Return the least processor time of as many runs as fit in a few seconds."""
    times = []
    while sum(times) < _SECONDS_TO_SPEND and len(times) < _MOST_RUNS:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def main(contender):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    module, name = _CLASSES[contender]
    make = getattr(importlib.import_module(module), name)
    job = pickle.load(sys.stdin.buffer)
    rows, labels = job["rows"], job["labels"]
    if name == "SMOTE":
        make(random_state=0).fit_resample(rows[:2000], labels[:2000])
        return {"fit": best_time(lambda: make(random_state=0).fit_resample(rows, labels))[0]}
    test = job["test"]
    if contender == "intelex":  # it is fastest in single precision
        rows, test = rows.astype("float32"), test.astype("float32")
    make(**job["settings"]).fit(rows[:500], labels[:500]).predict(test[:9])
    fit, model = best_time(lambda: make(**job["settings"]).fit(rows, labels))
    predict, predicted = best_time(lambda: model.predict(test))
    return {"fit": fit, "predict": predict, "predicted": predicted}


if __name__ == "__main__":
    pickle.dump(main(sys.argv[1]), sys.stdout.buffer)
