"""The 13 features and decision tree of "Significant Geometry Features in Tongue Image Analysis"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tongue_station.domain.findings import Prediction
from tongue_station.imaging.pixels import Box, Mask

# The paper's thresholds.
LW_LOW, LW_HIGH = 0.95, 1.05
MIN_SQUARE_FILL = math.pi + 0.1
MIN_RECTANGLE_FILL = 0.85
THRESHOLD_TOLERANCE = 0.012
"""A value within this fraction of its threshold may cross it in a repeated photo."""

type Point = tuple[float, float]


@dataclass(frozen=True)
class Landmarks:
    """Extreme points of a mask. Each is the midpoint of the outermost run of pixels."""

    box: Box
    leftmost: Point
    rightmost: Point
    tip: Point


class DecisionNode(NamedTuple):
    """One threshold comparison in the shape decision tree."""

    quantity: str
    value: float
    threshold: float

    @property
    def is_near_threshold(self) -> bool:
        """Whether `value` is within `THRESHOLD_TOLERANCE` of `threshold`."""
        return abs(self.value / self.threshold - 1) < THRESHOLD_TOLERANCE

    def __str__(self) -> str:
        sign = "≥" if self.value >= self.threshold else "<"
        return f"{self.quantity} = {self.value:.3f} {sign} {self.threshold:.3g}"


def find_landmarks(mask: Mask) -> Landmarks:
    """Return the bounding box and extreme points of a non-empty mask, in pixels."""
    box = Box.from_mask(mask)
    cropped = mask[box.slices]

    def find_midpoint(line: Mask) -> float:
        run = np.flatnonzero(line)
        return float(run[0] + run[-1] + 1) / 2

    return Landmarks(
        box,
        leftmost=(box.x, box.y + find_midpoint(cropped[:, 0])),
        rightmost=(box.x + box.width, box.y + find_midpoint(cropped[:, -1])),
        tip=(box.x + find_midpoint(cropped[-1]), box.y + box.height),
    )


def measure_geometry(mask: Mask) -> dict[str, float]:
    """Return the `FEATURES` of a non-empty mask, in pixels. y increases towards the tip."""
    landmarks = find_landmarks(mask)
    _, top, width, length = landmarks.box
    (left_x, left_y), (right_x, right_y) = landmarks.leftmost, landmarks.rightmost
    tip_x, tip_y = landmarks.tip
    area = int(np.count_nonzero(mask[landmarks.box.slices]))
    half = min(length, width) / 2
    centre = (left_y + right_y) / 2 - (top + length / 2)
    circle, square = math.pi * half**2, 4 * half**2
    triangle = (
        abs((right_x - left_x) * (tip_y - left_y) - (tip_x - left_x) * (right_y - left_y)) / 2
    )
    return {
        "w": width,
        "l": length,
        "lw": length / width,
        "z": half,
        "cd": centre,
        "cdr": centre / length,
        "a": area,
        "ca": circle,
        "car": circle / area,
        "sa": square,
        "sar": square / area,
        "ta": triangle,
        "tar": triangle / area,
    }


def evaluate_shape_tree(features: Mapping[str, float]) -> tuple[str, tuple[DecisionNode, ...]]:
    """Return the shape label and the two comparisons that determined it."""
    width, length, ratio, area = (features[key] for key in ("w", "l", "lw", "a"))
    aspect = DecisionNode("l/w", ratio, LW_LOW if ratio < 1 else LW_HIGH)
    if LW_LOW <= ratio <= LW_HIGH:
        fill = DecisionNode("a/r²", area / ((length + width) / 4) ** 2, MIN_SQUARE_FILL)
        return "square" if fill.value >= fill.threshold else "circle", (aspect, fill)
    fill = DecisionNode("a/(l·w)", area / (length * width), MIN_RECTANGLE_FILL)
    triangle = "acute_triangle" if ratio >= LW_HIGH else "obtuse_triangle"
    return "rectangle" if fill.value >= fill.threshold else triangle, (aspect, fill)


def classify_shape(features: Mapping[str, float]) -> Prediction:
    """Predict the shape. Never uncertain: a rule defines it, so review cannot improve it."""
    return Prediction(evaluate_shape_tree(features)[0], {}, uncertain=False)


def is_shape_borderline(features: Mapping[str, float]) -> bool:
    """Return whether either comparison in the decision tree is near its threshold."""
    return any(node.is_near_threshold for node in evaluate_shape_tree(features)[1])
