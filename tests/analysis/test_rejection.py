"""Which photos are rejected, for which reason, and what `force` changes."""

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.synthetic_photos import render_photo, render_photo_and_mask
from tongue_station.analysis.quality import assess_quality
from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.calibration.profile import SRGB
from tongue_station.imaging.files import read_photo
from tongue_station.imaging.pixels import Box, rotate_image
from tongue_station.training.datasets import read_dataset
from tongue_station.training.labelled_samples import read_photo_and_mask
from tongue_station.training.metrics import compute_iou
from tongue_station.training.scenes.synthetic import cut_out_tongue


def scale_tongue_to(width_px):
    scale = width_px / (0.44 * 480)
    return cv2.resize(render_photo(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("width_px", "reason"), [(58, "too_small"), (85, "too_small"), (110, None)]
)
def test_tongue_with_too_few_pixels_is_rejected(analyser, width_px, reason):
    assert analyser.analyse_frame(scale_tongue_to(width_px), SRGB).rejection_reason == reason


def test_force_gives_findings_and_lists_every_fault(analyser):
    photo = scale_tongue_to(80) // 2
    rejected = analyser.analyse_frame(photo, SRGB)
    forced = analyser.analyse_frame(photo, SRGB, force=True)
    assert (rejected.rejection_reason, rejected.findings) == ("too_dark", None)
    assert forced.warnings == rejected.warnings == ("too_dark", "too_small")
    assert forced.rejection_reason is None
    assert forced.findings


def test_force_gives_no_findings_without_a_tongue(analyser):
    result = analyser.analyse_frame(render_photo(tongue_out=False), SRGB, force=True)
    assert (result.rejection_reason, result.findings) == ("no_tongue", None)


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotated_photo_is_rejected_and_turned_upright_when_forced(analyser, quarter_turns):
    upright = analyser.analyse_frame(render_photo(), SRGB)
    rotated = rotate_image(render_photo(), quarter_turns)
    assert analyser.analyse_frame(rotated, SRGB).rejection_reason == "rotated"
    forced = analyser.analyse_frame(rotated, SRGB, force=True)
    assert forced.warnings == ("rotated",)
    assert forced.findings == upright.findings
    assert np.array_equal(forced.mask, np.rot90(upright.mask, quarter_turns))


def test_rotated_real_photos_get_no_findings(analyser, data):
    for index, example in enumerate(read_dataset(data / "biohit")[:12]):
        rotated = rotate_image(read_photo(example.photo), 1 + index % 3)
        assert analyser.segment_and_assess(rotated, None).rejection_reason == "rotated"


def test_wrong_views_get_no_findings_even_when_forced(analyser, data):
    photos = (read_photo(example.photo) for example in read_dataset(data / "views"))
    reasons = [analyser.analyse_frame(p, None, force=True).rejection_reason for p in photos]
    assert set(reasons) <= {"wrong_view", "no_tongue"}
    assert reasons.count("wrong_view") >= 10


@pytest.mark.parametrize("background", ["black", "white", "transparent"])
def test_tight_cut_outs_are_accepted(analyser, data, tmp_path, background):
    for example in read_dataset(data / "biohit")[:6]:
        photo, mask = read_photo_and_mask(example)
        tight_mask = mask[Box.from_mask(mask).slices]
        if background == "transparent":
            # The face is still there under the transparent pixels.
            alpha = tight_mask * np.uint8(255)
            pixels = np.dstack([photo[Box.from_mask(mask).slices], alpha])
        else:
            pixels = cut_out_tongue(photo, mask, 255 * (background == "white"))
        Image.fromarray(pixels).save(tmp_path / "cut-out.png")
        result = analyser.segment_and_assess(read_photo(tmp_path / "cut-out.png"), None)
        assert result.rejection_reason is None
        assert compute_iou(result.mask, tight_mask) > 0.9


def test_cut_out_without_its_tip_is_rejected(analyser):
    cut_out = cut_out_tongue(*render_photo_and_mask(), background=0)
    result = analyser.segment_and_assess(cut_out[: len(cut_out) * 3 // 4], SRGB)
    assert result.rejection_reason == "cut_off"


@pytest.mark.parametrize(("length", "faults"), [(0.2, ("short",)), (0.3, ())])
def test_outline_much_wider_than_long_is_too_short(length, faults):
    photo, mask = render_photo_and_mask(length=length, width=0.48)
    quality = assess_quality(photo, mask, TongueCrop.from_frame(photo, mask))
    assert quality.list_faults(SRGB) == faults
