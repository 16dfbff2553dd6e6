import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tongue_station.analysis.geometry import (
    classify_shape,
    evaluate_shape_tree,
    is_shape_borderline,
    measure_geometry,
)
from tongue_station.domain.findings import FEATURES


def draw_rectangle(width, length):
    return np.pad(np.ones((length, width), bool), ((7, 3), (11, 5)))


def draw_ellipse(width, length):
    y, x = np.ogrid[:length, :width]
    return np.hypot((x + 0.5) / width - 0.5, (y + 0.5) / length - 0.5) <= 0.5


def draw_triangle(width, length):
    corners = np.array([[0, 0], [width - 1, 0], [width // 2, length - 1]], np.int32)
    return cv2.fillPoly(np.zeros((length, width), np.uint8), [corners], 1) > 0


def test_rectangle_features_match_analytic_values():
    circle = math.pi * 100**2
    assert measure_geometry(draw_rectangle(200, 300)) == pytest.approx(
        {
            **{"w": 200, "l": 300, "lw": 1.5, "z": 100, "cd": 0, "cdr": 0, "a": 60000},
            **{"ca": circle, "car": circle / 60000, "sa": 40000, "sar": 2 / 3},
            **{"ta": 15000, "tar": 0.25},
        }
    )


def test_circle_area_ratios_match_analytic_values():
    features = measure_geometry(draw_ellipse(400, 400))
    expected = {"car": 1, "sar": 4 / math.pi, "tar": 1 / math.pi, "cdr": 0}
    assert {key: features[key] for key in expected} == pytest.approx(expected, abs=0.003)


def test_triangle_ratios_match_analytic_values():
    features = measure_geometry(draw_triangle(401, 500))
    assert (features["cdr"], features["tar"]) == pytest.approx((-0.5, 1), abs=0.01)


@pytest.mark.parametrize(
    ("mask", "shape"),
    [
        (draw_rectangle(200, 200), "square"),
        (draw_rectangle(200, 210), "square"),
        (draw_rectangle(200, 190), "square"),
        (draw_rectangle(200, 211), "rectangle"),
        (draw_rectangle(200, 189), "rectangle"),
        (draw_ellipse(300, 300), "circle"),
        (draw_ellipse(300, 400), "acute_triangle"),
        (draw_triangle(300, 400), "acute_triangle"),
        (draw_triangle(400, 300), "obtuse_triangle"),
    ],
)
def test_decision_tree_classifies_shape(mask, shape):
    assert classify_shape(measure_geometry(mask)).label == shape


def test_decision_path_and_borderline_flag_are_reported():
    features = measure_geometry(draw_rectangle(200, 211))
    path = [str(node) for node in evaluate_shape_tree(features)[1]]
    assert path == ["l/w = 1.055 ≥ 1.05", "a/(l·w) = 1.000 ≥ 0.85"]
    assert is_shape_borderline(features)
    assert not is_shape_borderline(measure_geometry(draw_rectangle(200, 260)))


@given(st.sampled_from([draw_ellipse, draw_triangle]), *[st.integers(9, 80)] * 2, st.integers(1, 4))
def test_features_scale_by_dimension_and_ignore_offset_and_mirroring(create_mask, w, length, k):
    mask = create_mask(w, length)
    transformed = np.pad(mask.repeat(k, 0).repeat(k, 1), ((k, 0), (0, 9)))[:, ::-1]
    scaled = {key: v * k ** FEATURES[key].dimension for key, v in measure_geometry(mask).items()}
    assert measure_geometry(transformed) == pytest.approx(scaled)


def test_feature_unit_depends_on_scale_and_dimension():
    texts = [FEATURES[key].format_value(200, 0.1) for key in ("w", "a", "lw")]
    assert texts == ["20.0 mm", "2 mm²", "200.000"]
    assert FEATURES["cd"].format_value(-12.2, None) == "−12 px"
