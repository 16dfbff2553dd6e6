"""Training examples for a site's heads, and their regularised fit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.model_selection import GroupKFold

from tongue_station.analysis.results import AnalysisResult
from tongue_station.analysis.site_heads import GRADE_SUFFIX, compute_head_logits, encode_head_input
from tongue_station.domain.findings import COATING_COLOUR, FISSURES, TOOTH_MARKS
from tongue_station.domain.observations import TYPE_BY_SIGN, has_sign

MIN_CLASS_PATIENT_COUNT = 5
"""A head needs two classes that each occur in this many training patients."""
_FEATURE_PENALTIES = (3000.0, 300.0, 30.0, 3.0)
"""Candidate L2 penalties on the standardised features, the strongest first."""
_OFFSET_PENALTY = 0.1
"""The L2 penalty on the constant and the bundled log probabilities: a shift needs few examples."""
_FOLD_COUNT = 4


class HeadExample(NamedTuple):
    """One photo as the input and target of one head."""

    inputs: np.ndarray
    class_count: int
    class_index: int
    patient_id: int


def get_head_type_key(head_name: str) -> str:
    """Return the key of the finding type that the head affects."""
    sign_key = head_name.removesuffix(GRADE_SUFFIX)
    return TYPE_BY_SIGN[sign_key].key if sign_key in TYPE_BY_SIGN else head_name


def create_head_examples(
    bundled: AnalysisResult, labels: Mapping[str, str], patient_id: int
) -> Iterator[tuple[str, HeadExample]]:
    """Yield (head name, example) for each head of which the signed `labels` give the target."""
    findings, embedding = bundled.findings, bundled.embedding
    assert findings
    assert embedding is not None

    def create_example(scores: Sequence[float], index: int, features: np.ndarray) -> HeadExample:
        floored = np.add(scores, 1e-12)
        inputs = encode_head_input(floored / floored.sum(), features)
        return HeadExample(inputs, len(scores), index, patient_id)

    for key, sign in findings.signs.items():
        if TYPE_BY_SIGN[key].key in labels:
            yield (
                key,
                create_example((1 - sign.score, sign.score), has_sign(labels, key), embedding),
            )
    for key in (FISSURES.key, TOOTH_MARKS.key):
        if has_sign(labels, key):
            scores = [findings.predictions[key].scores[grade] for grade in ("light", "severe")]
            yield key + GRADE_SUFFIX, create_example(scores, labels[key] == "severe", embedding)
    if (key := COATING_COLOUR.key) in labels and bundled.coating_features is not None:
        scores = [findings.predictions[key].scores[label] for label in COATING_COLOUR.labels]
        index = list(COATING_COLOUR.labels).index(labels[key])
        yield key, create_example(scores, index, bundled.coating_features)


def fit_head(examples: Sequence[HeadExample]) -> np.ndarray | None:
    """Return the weights for `compute_head_logits`, or None if there are too few examples.

    The penalty is the one with the lowest log loss in a cross-validation by patient.
    """
    patient_counts = Counter(
        index for index, _ in {(e.class_index, e.patient_id) for e in examples}
    )
    if sum(count >= MIN_CLASS_PATIENT_COUNT for count in patient_counts.values()) < 2:
        return None
    inputs = np.array([example.inputs for example in examples])
    targets = np.eye(examples[0].class_count)[[int(example.class_index) for example in examples]]
    folds = list(GroupKFold(_FOLD_COUNT).split(inputs, groups=[e.patient_id for e in examples]))

    def compute_validation_loss(penalty: float) -> float:
        loss = 0.0
        for train, test in folds:
            weights = _fit_weights(inputs[train], targets[train], penalty)
            log_probabilities = log_softmax(compute_head_logits(weights, inputs[test]), axis=1)
            loss -= float((targets[test] * log_probabilities).sum())
        return loss

    return _fit_weights(inputs, targets, min(_FEATURE_PENALTIES, key=compute_validation_loss))


def _fit_weights(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Fit a softmax regression that the L2 penalty shrinks towards the bundled probabilities."""
    class_count, input_count = targets.shape[1], inputs.shape[1]
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.05
    mean[-1], scale[-1] = 0, 1
    standardised = (inputs - mean) / scale
    penalties = np.full(input_count, _OFFSET_PENALTY)
    penalties[class_count:-1] = penalty

    def compute_loss_and_gradient(flat_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat_weights.reshape(class_count, input_count)
        log_probabilities = log_softmax(inputs[:, :class_count] + standardised @ weights.T, axis=1)
        errors = np.exp(log_probabilities) - targets
        loss = (penalties * weights**2).sum() / 2 - (targets * log_probabilities).sum()
        return float(loss), (errors.T @ standardised + penalties * weights).ravel()

    start = np.zeros(class_count * input_count)
    solution = minimize(compute_loss_and_gradient, start, jac=True, method="L-BFGS-B")
    weights: np.ndarray = solution.x.reshape(class_count, input_count) / scale
    weights[:, -1] -= weights @ mean
    return weights
