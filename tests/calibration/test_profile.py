import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.calibration.helpers import CLASSIC, make_chart_photo, read_default_patches
from tongue_station.calibration.data_files import CalibrationError
from tongue_station.calibration.fit import fit_profile
from tongue_station.calibration.population import fit_population
from tongue_station.calibration.profile import SRGB, ColourProfile
from tongue_station.imaging.colour import linear_to_srgb, srgb_to_lab

PROFILE = replace(
    fit_profile(read_default_patches(make_chart_photo()), CLASSIC),
    flat_field=(((1.0, 1.3), (1.1, 1.6)),) * 3,
    mixing=((0.9, -0.1, 0.0), (0.05, 0.7, 0.05), (-0.1, -0.1, 1.0)),
)


@settings(max_examples=12)
@given(st.integers(1, 400), st.integers(1, 400), st.sampled_from([np.uint8, np.uint16]))
def test_lookup_tables_match_floating_point_within_one_level(height, width, dtype):
    full_scale = np.iinfo(dtype).max
    frame = np.random.default_rng(0).integers(
        0, full_scale, (height, width, 3), dtype, endpoint=True
    )
    positions = (np.dstack(np.mgrid[:height, :width][::-1]) + 0.5) / (width, height)
    exact = linear_to_srgb(PROFILE.to_linear(frame / full_scale, positions))
    assert np.abs(PROFILE.correct_frame(frame).astype(int) - exact).max() <= 1


def test_profile_file_round_trip(tmp_path):
    PROFILE.write_file(tmp_path / "色彩.json")
    assert ColourProfile.from_file(tmp_path / "色彩.json") == PROFILE


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "other"},
        {"matrix": [[1, 0], [0, 1]]},
        {"mixing": [[float("nan")] * 3] * 3},
        {"curves": None},
        {"flat_field": [[[0]]] * 3},
        {"mm_per_pixel": -1},
        {"frame_size": [640]},
        {"format": 2},
    ],
)
def test_corrupt_or_newer_profile_is_rejected(change):
    with pytest.raises(CalibrationError, match="colour profile"):
        ColourProfile.from_json(json.dumps(json.loads(PROFILE.to_json()) | change))


@pytest.mark.parametrize("text", [b"", b"[]", b"\xff\xd8\xff", b"[" * 100_000], ids=len)
def test_non_profile_content_is_rejected(text):
    with pytest.raises(CalibrationError, match="not a colour profile"):
        ColourProfile.from_json(text)


def test_scale_applies_only_to_calibrated_frame_size():
    photo = make_chart_photo()
    mask = np.zeros(photo.shape[:2], bool)
    mask[:60, :50] = True
    assert PROFILE.get_scale(mask) == PROFILE.get_scale(np.rot90(mask)) == pytest.approx(46 / 50)
    assert PROFILE.get_scale(mask[::2, ::2]) is None


def test_srgb_profile_is_identity():
    assert np.array_equal(SRGB.correct_frame(make_chart_photo()), make_chart_photo())


def test_population_profile_maps_median_tongue_to_reference():
    tongues = np.random.default_rng(0).normal((130, 88, 100), 4, (301, 3)) / 255
    corrected = fit_population(tongues).correct_frame(np.array([[[130, 88, 100]]], np.uint8))
    assert srgb_to_lab(corrected)[0, 0] == pytest.approx((53.4, 18.4, 8.6), abs=0.8)
    with pytest.raises(CalibrationError, match="at least 30"):
        fit_population(tongues[:29])
