from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tests.study.cohorts import create_cohort, create_group
from tongue_station.errors import StationError
from tongue_station.study.comparison import compute_adjusted_p_values, run_study
from tongue_station.study.feature_selection import (
    compute_nested_accuracy,
    compute_svm_margins,
    select_forward,
)


@given(st.integers(0, 999), st.integers(12, 80), st.integers(1, 6), st.floats(0, 8))
def test_batched_svm_solver_matches_scikit_learn(seed, count, columns, separation):
    rng, y = np.random.default_rng(seed), np.arange(count) % 3 == 0
    x = (
        rng.normal(size=(count, columns)) @ rng.normal(size=(columns, columns))
        + separation * y[:, None]
    )
    x, signs = StandardScaler().fit_transform(x), np.where(y, 1, -1)
    costs = np.where(y, 1.5, 0.75)
    svm = LinearSVC(dual=False, tol=1e-10).fit(x, y, costs)
    margins = compute_svm_margins(np.vstack([np.ones(count), x.T]) * signs, costs)
    assert margins == pytest.approx(svm.decision_function(x) * signs, abs=1e-3)


def test_forward_selection_matches_scikit_learn():
    rng, y = np.random.default_rng(1), np.arange(400) < 120
    x = rng.normal(size=(400, 5)) * [1, 900, 1, 0.01, 1] + y[:, None] * [0, 900, 0, 0.015, 0]
    svm = make_pipeline(StandardScaler(), LinearSVC(class_weight="balanced"))
    folds = PredefinedSplit(np.arange(400) % 4)
    reference = SequentialFeatureSelector(svm, tol=1e-9, cv=folds, scoring="balanced_accuracy")
    selected = select_forward(x, y)
    assert selected[:2] == [3, 1]
    assert sorted(selected) == list(reference.fit(x, y).get_support(indices=True))


def test_selection_on_noise_does_not_inflate_accuracy():
    """Selecting on all 30 patients before cross-validation would score about 0.66."""
    rng = np.random.default_rng(0)
    noise = ((rng.normal(size=(30, 13)), rng.permutation(30) < 10) for _ in range(80))
    assert np.mean([compute_nested_accuracy(x, y)[0] for x, y in noise]) == pytest.approx(
        0.5, abs=0.04
    )


@pytest.fixture(scope="module")
def effect_cohort():
    return create_cohort(
        create_group("Healthy", 40, "circle"),
        create_group("Healthy", 40, "square"),
        create_group("Planted", 70, "square", w=1.6, tar=-1.6),
        create_group("Same", 24, "rectangle"),
        create_group("Rare", 9, "square", a=9),
    )


def test_only_group_with_true_effect_is_significant(effect_cohort):
    study = run_study(effect_cohort)
    assert [(c.scope, c.groups, c.group_sizes, c.is_significant) for c in study.comparisons] == [
        ("Circle or square", ("Healthy", "Planted"), (80, 70), True),
        ("All shapes", ("Healthy", "Planted"), (80, 70), True),
        ("All shapes", ("Healthy", "Same"), (80, 24), False),
    ]
    first = study.comparisons[0]
    assert set(list(first.features)[:2]) == {"w", "tar"}
    assert first.accuracy == pytest.approx(0.87, abs=0.07)  # Φ(1.6·√2 / 2) is the best possible
    assert np.mean(first.null_accuracies) == pytest.approx(0.5, abs=0.04)
    assert study.shapes["Healthy"] == {"circle": 40, "square": 40}
    assert study.shapes["Rare"] == {"square": 9}


def test_permuted_groups_are_not_significant(effect_cohort):
    names = (
        np.random.default_rng(0).permutation([case.group for case in effect_cohort.cases]).tolist()
    )
    cases = [
        replace(case, group=name) for case, name in zip(effect_cohort.cases, names, strict=True)
    ]
    comparisons = run_study(replace(effect_cohort, cases=cases)).comparisons
    assert len(comparisons) >= 3
    assert not any(comparison.is_significant for comparison in comparisons)


def test_visits_of_one_patient_never_span_folds():
    """Treated as independent, these nearly identical visits would give a significant result."""
    in_both_groups = [
        replace(case, patient="Healthy-circle-0") for case in create_group("Other", 1, seed=1)
    ]
    repeated = create_cohort(
        create_group("Healthy", 11, visits=8), create_group("Other", 10, visits=8), in_both_groups
    )
    study = run_study(replace(repeated, healthy=None))
    assert [(c.group_sizes, c.is_significant) for c in study.comparisons] == [((10, 10), False)]
    assert run_study(replace(repeated, healthy=None, cases=repeated.cases[::-1])) == study


def test_p_value_is_adjusted_for_multiple_comparisons():
    rng, sizes = np.random.default_rng(0), [(10, 10)] * 5 + [(250, 250)] * 5
    deviations = np.repeat([0.1, 0.02], 5)[:, None]
    smallest = [
        min(compute_adjusted_p_values(rng.normal(0.5, deviations, (10, 100)), sizes))
        for _ in range(2000)
    ]
    assert np.mean(np.array(smallest) <= 0.05) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([], "Too few cases"),
        ([create_group("Healthy", 40), create_group("Other", 9, visits=5)], "Healthy 40, Other 9"),
        ([create_group(name, 10) for name in ("Healthy", *"ABCDEFGHIJKLM")], "104 comparisons"),
    ],
)
def test_too_few_cases_or_too_many_comparisons_are_rejected(groups, message):
    with pytest.raises(StationError, match=message):
        run_study(create_cohort(*groups))
