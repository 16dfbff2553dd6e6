"""Evaluation metrics, with confidence intervals and targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.stats import binomtest, bootstrap
from sklearn.metrics import multilabel_confusion_matrix, roc_auc_score

from tongue_station.imaging.pixels import Mask

_RESAMPLES = 300


@dataclass(frozen=True)
class Metric:
    """A named value measured on `count` samples, with an optional target."""

    name: str
    value: float
    count: int
    at_least: float | None = None
    at_most: float | None = None
    interval: tuple[float, float] | None = None
    """The 95% confidence interval."""
    remark: str = ""

    @property
    def meets_target(self) -> bool | None:
        """Whether `value` satisfies its bound, or None if it has none."""
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


def measure_proportion(
    name: str,
    outcomes: Sequence[bool],
    at_least: float | None = None,
    at_most: float | None = None,
    remark: str = "",
) -> Metric:
    """Return the proportion of true `outcomes`, with its Wilson interval."""
    low, high = binomtest(int(np.sum(outcomes)), len(outcomes)).proportion_ci(method="wilson")
    value, interval = float(np.mean(outcomes)), (float(low), float(high))
    return Metric(name, value, len(outcomes), at_least, at_most, interval, remark)


def measure_auc(
    name: str, positive: Sequence[float], negative: Sequence[float], at_least: float | None
) -> Metric:
    """Return the ROC AUC of `positive` against `negative` scores, with a bootstrap interval."""

    def compute_auc(high: np.ndarray, low: np.ndarray) -> float:
        return float(roc_auc_score([1] * len(high) + [0] * len(low), np.concatenate([high, low])))

    groups = np.array(positive), np.array(negative)
    result = bootstrap(groups, compute_auc, n_resamples=_RESAMPLES, method="percentile", rng=0)
    low, high = map(float, result.confidence_interval)
    return Metric(name, compute_auc(*groups), sum(map(len, groups)), at_least, None, (low, high))


def compute_calibration_error(expected: Sequence[bool], probabilities: Sequence[float]) -> float:
    """Return the expected calibration error, over ten bins of equal width."""
    bins = np.minimum(np.multiply(probabilities, 10).astype(int), 9)
    gaps = np.bincount(bins, np.subtract(expected, probabilities))
    return float(np.abs(gaps).sum() / len(bins))


def compute_iou(first: Mask, second: Mask) -> float:
    """Return the intersection over union of two masks; 0 if both are empty."""
    return float(np.count_nonzero(first & second) / (np.count_nonzero(first | second) or 1))


def compute_boundary_error_px(first: Mask, second: Mask) -> float:
    """Return the mean symmetric distance between the masks' boundaries, in pixels."""
    kernel = np.ones((3, 3), np.uint8)
    edges = [mask & (cv2.erode(mask.view(np.uint8), kernel) == 0) for mask in (first, second)]
    distances = [cv2.distanceTransform((~edge).view(np.uint8), cv2.DIST_L2, 0) for edge in edges]
    return float(np.concatenate([distances[0][edges[1]], distances[1][edges[0]]]).mean())


def measure_per_class(expected: Sequence[str], predicted: Sequence[str]) -> list[Metric]:
    """Return overall accuracy, then one-against-rest metrics (the paper's equations 8 to 10)."""
    matches = [a == b for a, b in zip(expected, predicted, strict=True)]
    metrics = [measure_proportion("accuracy", matches)]
    labels = sorted(set(expected))
    matrices = multilabel_confusion_matrix(expected, predicted, labels=labels).astype(int)
    for label, ((tn, fp), (fn, tp)) in zip(labels, matrices.tolist(), strict=True):
        for name, correct, wrong in (
            ("accuracy", tp + tn, fp + fn),
            ("sensitivity", tp, fn),
            ("specificity", tn, fp),
        ):
            if outcomes := [True] * correct + [False] * wrong:
                metrics.append(measure_proportion(f"{label}: {name}", outcomes))
    return metrics
