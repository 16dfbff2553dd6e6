"""Synthetic cohorts with known effects."""

import csv

import numpy as np

from tongue_station.domain.findings import FEATURES
from tongue_station.study.comparison import Case, Cohort

FEATURE_KEYS = list(FEATURES)


def create_group(name, count, shape="circle", *, seed=0, visits=1, **effects):
    """Return cases with unit noise per patient, plus `effects` by feature; visits barely differ."""
    rng = np.random.default_rng([seed, *f"{name}{shape}".encode()])
    cases = []
    for index in range(count):
        patient_mean = rng.normal(size=len(FEATURE_KEYS)) + [
            10 + effects.get(key, 0) for key in FEATURE_KEYS
        ]
        for _ in range(visits):
            values = np.round(patient_mean + rng.normal(0, 0.01, len(FEATURE_KEYS)), 4)
            cases.append(Case(f"{name}-{shape}-{index}", name, shape, tuple(values.tolist())))
    return cases


def create_cohort(*groups):
    """Combine groups of cases into a cohort whose control group is "Healthy"."""
    return Cohort(FEATURE_KEYS, [case for cases in groups for case in cases], "Healthy")


def write_table(path, cases):
    """Write `cases` to `path` as CSV and return `path`."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([case.patient, case.group, case.shape, *case.features] for case in cases)
        csv.writer(file).writerows([["patient", "group", "shape", *FEATURE_KEYS], *rows])
    return path
