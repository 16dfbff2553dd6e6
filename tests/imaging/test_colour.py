import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from tongue_station.imaging.colour import lab_to_srgb, srgb_to_lab


@pytest.mark.parametrize(
    ("srgb", "lab"),
    [
        ((255, 255, 255), (100, 0, 0)),
        ((0, 0, 0), (0, 0, 0)),
        ((119, 119, 119), (50.03, 0, 0)),
        ((255, 0, 0), (53.24, 80.09, 67.20)),
        ((0, 0, 255), (32.30, 79.19, -107.86)),
    ],
)
def test_srgb_to_lab_matches_published_values(srgb, lab):
    assert srgb_to_lab(np.array(srgb, np.uint8)) == pytest.approx(lab, abs=0.05)


@given(arrays(np.uint8, (6, 3)))
def test_srgb_round_trips_through_lab(srgb):
    assert np.array_equal(lab_to_srgb(srgb_to_lab(srgb)), srgb)
