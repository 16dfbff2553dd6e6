"""Linear corrections, learned from a site's signed labels, of the bundled models' probabilities."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tongue_station.analysis.signs import SignScores, sigmoid
from tongue_station.domain.findings import COATING_COLOUR
from tongue_station.errors import StationError
from tongue_station.i18n import tr

BASE_MODELS = ("surface", COATING_COLOUR.key)
"""The bundled models whose outputs are the heads' inputs."""
GRADE_SUFFIX = "_grade"
"""After a sign's key, names the head that tells its marked grade from its slight one."""
_FORMAT = 1
_MIN_LOG_PROBABILITY = -8.0
_THRESHOLD = 0.5
"""A head gives the probability of the site's own label, so the likelier label is reported."""


def encode_head_input(probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return (K + D + 1,): the K bundled log probabilities, the D features and a constant 1."""
    floored = np.maximum(probabilities, np.exp(_MIN_LOG_PROBABILITY))
    return np.concatenate([np.log(floored), features, [1.0]])


def compute_head_logits(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return (..., K) logits for `weights` (K, K + D + 1). Zero weights change nothing."""
    return inputs[..., : len(weights)] + inputs @ weights.T


@dataclass(frozen=True, eq=False)
class SiteHeads:
    """A site's heads, valid only for the versions of `BASE_MODELS` that they were trained on."""

    weights: Mapping[str, np.ndarray]
    """By head name: a sign's key, that key with `GRADE_SUFFIX`, or `coating_colour`."""
    base_versions: Mapping[str, str]

    @classmethod
    def from_bytes(cls, data: bytes, model_versions: Mapping[str, str]) -> Self:
        """Parse `to_bytes`. Raises `StationError` if it is corrupt or for other base models."""
        expected = {name: model_versions[name] for name in BASE_MODELS}
        try:
            document = json.loads(data)
            fits = (document["format"], document["base_models"]) == (_FORMAT, expected)
            weights = {name: np.array(rows, float) for name, rows in document["heads"].items()}
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise StationError(tr("A model file is missing or damaged.")) from error
        if not fits:
            raise StationError(tr("The model was trained for another version of the station."))
        return cls(weights, expected)

    def to_bytes(self) -> bytes:
        """Return the heads as a JSON document."""
        heads = {name: rows.tolist() for name, rows in sorted(self.weights.items())}
        document = {"format": _FORMAT, "base_models": dict(self.base_versions), "heads": heads}
        return json.dumps(document).encode()

    @cached_property
    def model_versions(self) -> dict[str, str]:
        """The version of each base model, followed by `+` and the version of the heads."""
        version = hashlib.sha256(self.to_bytes()).hexdigest()[:12]
        return {name: f"{base}+{version}" for name, base in self.base_versions.items()}

    def adjust_signs(self, scores: SignScores) -> SignScores:
        """Return `scores` with the log odds of each sign and grade that has a head replaced."""

        def adjust_logit(head_name: str, logit: float) -> float:
            if head_name not in self.weights:
                return logit
            present = sigmoid(logit)
            inputs = encode_head_input(np.array([1 - present, present]), scores.embedding)
            absent_logit, present_logit = compute_head_logits(self.weights[head_name], inputs)
            return float(present_logit - absent_logit)

        return replace(
            scores,
            logits={key: adjust_logit(key, logit) for key, logit in scores.logits.items()},
            thresholds={
                key: _THRESHOLD if key in self.weights else threshold
                for key, threshold in scores.thresholds.items()
            },
            grade_logits={
                key: adjust_logit(key + GRADE_SUFFIX, logit)
                for key, logit in scores.grade_logits.items()
            },
        )

    def adjust_coating(self, probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return the probability of each coating colour; `features` is `CoatingNet`'s input."""
        if COATING_COLOUR.key not in self.weights:
            return probabilities
        inputs = encode_head_input(probabilities, features)
        logits = compute_head_logits(self.weights[COATING_COLOUR.key], inputs)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()
