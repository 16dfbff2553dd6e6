"""Sequential forward selection for a linear SVM, inside nested cross-validation.

Each row is one patient, so folds share no patient. Accuracy is always balanced: the mean of the two
groups' recalls, whose chance level is 0.5 for any group sizes.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

OUTER_FOLDS, INNER_FOLDS = 5, 4
_MAX_NEWTON_STEPS = 20

type FeatureMatrix = NDArray[np.float64]
"""(patients, features), in random order."""
type Membership = NDArray[np.bool_]
"""(patients,), true in one of the two groups."""


def compute_nested_accuracy(x: FeatureMatrix, y: Membership) -> tuple[float, list[list[int]]]:
    """Return the outer-fold accuracy and the columns selected in each outer fold.

    Test patients take no part in scaling, selection or fitting.
    """
    folds, predicted, selections = _assign_folds(y, OUTER_FOLDS), np.empty_like(y), []
    for fold in range(OUTER_FOLDS):
        train = folds != fold
        selections.append(select_forward(x[train], y[train]))
        scaled = _standardise_columns(x[:, selections[-1]], train)
        svm = LinearSVC(class_weight="balanced", dual=False).fit(scaled[train], y[train])
        predicted[~train] = svm.predict(scaled[~train])
    return float(_compute_class_weights(y) @ (predicted == y)) / len(y), selections


def select_forward(x: FeatureMatrix, y: Membership) -> list[int]:
    """Greedily add the column that most raises cross-validated accuracy, until none does."""
    folds = _assign_folds(y, INNER_FOLDS)
    training = folds != np.arange(INNER_FOLDS)[:, None]
    intercept = x.shape[1]
    scaled = np.ones((INNER_FOLDS, intercept + 1, len(y)))
    scaled[:, :intercept] = [_standardise_columns(x, train).T for train in training]
    scaled *= np.where(y, 1, -1)
    costs = np.zeros(training.shape)
    for cost, train in zip(costs, training, strict=True):
        cost[train] = _compute_class_weights(y[train])

    selected: list[int] = []
    best_accuracy, weights = 0.0, _compute_class_weights(y) / len(y)
    while candidates := [column for column in range(intercept) if column not in selected]:
        subsets = [[intercept, *selected, candidate] for candidate in candidates]
        margins = compute_svm_margins(scaled[:, subsets], costs[:, None])
        held_out = margins[folds, :, np.arange(len(y))].T
        accuracy = np.round((held_out > 0) @ weights, 9)
        loss = np.maximum(1 - held_out, 0) ** 2 @ weights  # breaks ties in small samples
        best_index = np.lexsort((loss, -accuracy))[0]
        if selected and accuracy[best_index] <= best_accuracy:
            break
        best_accuracy = accuracy[best_index]
        selected.append(candidates[best_index])
    return selected


def compute_svm_margins(signed: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Fit a stack of SVMs and return their margins (..., n).

    `signed` is the columns (..., k, n) times each patient's ±1. Uses Newton's method on
    LinearSVC's objective, ½‖w‖² + Σ cost · max(0, 1 − margin)², because a study evaluates about a
    million subsets and scikit-learn takes a millisecond to set up each.
    """
    active = np.ones((*signed.shape[:-2], signed.shape[-1]), bool)
    ridge = np.eye(signed.shape[-2]) / 2
    for _ in range(_MAX_NEWTON_STEPS):
        weighted = signed * (costs * active)[..., None, :]
        hessian = weighted @ signed.swapaxes(-1, -2) + ridge
        weights = np.linalg.solve(hessian, weighted.sum(axis=-1, keepdims=True))
        margins = (weights.swapaxes(-1, -2) @ signed)[..., 0, :]
        previous, active = active, margins < 1
        if np.array_equal(previous, active):
            break
    return margins


def _assign_folds(y: Membership, count: int) -> np.ndarray:
    """Assign the members of each group to `count` folds in round-robin order."""
    return np.where(y, np.cumsum(y), np.cumsum(~y)) % count


def _compute_class_weights(y: Membership) -> np.ndarray:
    return len(y) / 2 / np.where(y, y.sum(), (~y).sum())


def _standardise_columns(x: FeatureMatrix, train: Membership) -> FeatureMatrix:
    std = x[train].std(axis=0)
    return (x - x[train].mean(axis=0)) / np.where(std > 1e-12, std, 1)
