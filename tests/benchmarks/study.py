"""The study's speed on a cohort of the paper's size, and its false positive rate.

python -m tests.benchmarks.study [--null COHORTS]
"""

import time
from argparse import ArgumentParser

import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tests.study.cohorts import create_cohort, create_group
from tongue_station.domain.findings import SHAPE
from tongue_station.study.comparison import SIGNIFICANCE_LEVEL, run_study
from tongue_station.study.feature_selection import compute_nested_accuracy

# Table 2 of the paper, in the order of SHAPE.labels.
PAPER_COUNTS = {
    "Healthy": (5, 4, 8, 63, 50),
    "DM": (7, 22, 255, 10, 2),
    "NR": (5, 75, 4, 6, 0),
    "GV": (57, 5, 4, 1, 0),
    "NS": (25, 1, 1, 2, 1),
    "EG": (1, 1, 1, 12, 5),
    "CG": (4, 16, 0, 0, 0),
    "CHD": (0, 3, 16, 0, 0),
}


def make_paper_cohort(**dm_effects):
    """Return a cohort with the paper's group sizes, and `dm_effects` applied to group DM."""
    return create_cohort(
        *(
            create_group(name, count, shape, **(dm_effects if name == "DM" else {}))
            for name, counts in PAPER_COUNTS.items()
            for shape, count in zip(SHAPE.labels, counts, strict=True)
        )
    )


def time_job(job):
    """Return the result of `job()` and its CPU time in seconds."""
    start = time.process_time()
    return job(), time.process_time() - start


def main():
    """Print the timings and, with `--null`, the false positive count."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--null", type=int, default=0, help="under a second each")
    null_count = parser.parse_args().null

    study, seconds = time_job(lambda: run_study(make_paper_cohort(w=1.2, tar=1.2)))
    print(f"672 patients, {len(study.comparisons)} comparisons, 99 shuffles: {seconds:.0f} s")
    for c in study.comparisons:
        if c.is_significant or "DM" in c.groups:
            print(f"  {c.scope}, {c.name}: {c.accuracy:.0%}, p {c.p_value}, {c.features}")

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 13)), rng.permutation(200) < 100
    svm = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced"))
    score = {"scoring": "balanced_accuracy"}
    baseline = make_pipeline(SequentialFeatureSelector(svm, tol=1e-9, cv=4, **score), svm)
    _, baseline_s = time_job(lambda: cross_val_score(baseline, x, y, cv=5, **score))
    _, station_s = time_job(lambda: compute_nested_accuracy(x, y))
    print(f"One nested selection: {station_s * 1000:.0f} ms", end="; ")
    print(f"SequentialFeatureSelector {baseline_s:.1f} s")

    if null_count:
        positives = 0
        for seed in range(null_count):
            groups = (create_group(name, 15, seed=seed, visits=3) for name in ("Healthy", "Other"))
            positives += any(
                c.is_significant for c in run_study(create_cohort(*groups)).comparisons
            )
        target = f"target {SIGNIFICANCE_LEVEL:.0%} at most"
        print(f"Unrelated groups with a finding: {positives} of {null_count} ({target})")


if __name__ == "__main__":
    main()
