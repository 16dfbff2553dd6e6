import numpy as np
import pytest

from tongue_station.training.metrics import (
    compute_boundary_error_px,
    compute_iou,
    measure_auc,
    measure_per_class,
    measure_proportion,
)


def test_iou_and_boundary_error_of_nested_squares():
    outer, inner = np.pad(np.ones((200, 200), bool), 10), np.pad(np.ones((194, 194), bool), 13)
    assert compute_iou(outer, inner) == pytest.approx(0.97**2)
    assert compute_boundary_error_px(outer, inner) == pytest.approx(3, abs=0.05)


def test_proportion_has_wilson_interval_and_checks_target():
    metric = measure_proportion(
        "", [True] * 81 + [False] * 182, at_least=0.4
    )  # Newcombe (1998), example 1
    assert metric.interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert metric.meets_target is False


def test_auc_is_fraction_of_correctly_ordered_pairs():
    assert measure_auc("", [0.9, 0.4], [0.5, 0.1], 0.9).value == 0.75


def test_per_class_metrics_are_one_against_rest():
    metrics = {m.name: m.value for m in measure_per_class(list("aaab"), list("aabb"))}
    assert metrics["accuracy"] == 0.75
    assert (metrics["a: sensitivity"], metrics["a: specificity"]) == pytest.approx((2 / 3, 1))


def test_per_class_metrics_exist_without_correct_predictions():
    metrics = {m.name: m.value for m in measure_per_class(["pale", "red"], ["cyan", "cyan"])}
    assert (metrics["accuracy"], metrics["pale: sensitivity"]) == (0, 0)
    assert metrics["pale: specificity"] == 1


def test_auc_interval_matches_the_analytic_standard_error():
    rng = np.random.default_rng(0)
    metric = measure_auc("", rng.normal(size=200), rng.normal(size=200), 0.9)
    half_width = 1.96 * np.sqrt(401 / (12 * 200 * 200))  # Mann-Whitney, for equal distributions
    expected = metric.value - half_width, metric.value + half_width
    assert metric.interval == pytest.approx(expected, abs=0.015)
