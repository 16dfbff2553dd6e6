from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.cli.runner import run_cli
from tests.records.factories import add_patient
from tests.synthetic_photos import render_photo, render_photo_and_mask
from tongue_station.calibration.profile import SRGB
from tongue_station.domain.visit_record import collect_warnings
from tongue_station.workflow.capture.acquisition import load_frame_file
from tongue_station.workflow.capture.review import load_capture_images, save_corrected_mask


def test_greyscale_photo_gets_no_colour_findings(capsys, tmp_path):
    Image.fromarray(render_photo()).convert("L").convert("RGB").save(path := tmp_path / "a.jpg")
    _, (line,) = run_cli(capsys, "analyse", path, "--srgb", "--force")
    assert line["shape"]
    assert (line["body_colour"], line["coating_colour"], line["lab"]) == (None, None, None)
    assert "greyscale" in line["message"]
    assert load_frame_file(path, SRGB).profile is None


def store_and_outline(session, analysis_service, frame, mask, profile):
    capture = session.captures.save_frame(add_patient(session).id, frame, profile=profile)
    capture = session.captures.attach_result(capture.id, None, None, "no_tongue")
    loaded = load_capture_images(session, capture)
    return save_corrected_mask(session, analysis_service, loaded, mask, "").capture


def test_corrected_outline_gives_a_greyscale_capture_no_colour(session, analysis_service):
    photo, mask = render_photo_and_mask((320, 240))
    frame = np.repeat(photo[..., 1:2], 3, axis=2)
    capture = store_and_outline(session, analysis_service, frame, mask, SRGB)
    assert ("body_colour" in capture.labels, capture.findings.lab) == (False, {})


@pytest.mark.parametrize(("width_mm", "is_rejected"), [(15, True), (45, False), (163, True)])
def test_rejected_scale_is_reported(session, analysis_service, width_mm, is_rejected):
    photo, mask = render_photo_and_mask((320, 240))
    scale = width_mm / int(mask.any(axis=0).sum())
    profile = replace(SRGB, kind="chart", mm_per_pixel=scale, frame_size=(320, 240))
    capture = store_and_outline(session, analysis_service, photo, mask, profile)
    assert ("Sizes are in pixels" in " ".join(collect_warnings(capture))) == is_rejected
