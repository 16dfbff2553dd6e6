"""Hardware tests: `pytest --camera tests/camera`, with a lit, static, coloured scene."""

from contextlib import closing

import numpy as np
import pytest

from tongue_station.camera.control_lock import ControlAdjuster, ControlLockState
from tongue_station.camera.discovery import attached_cameras
from tongue_station.camera.feed import CameraFeed
from tongue_station.workflow.calibration.session import HARDWARE_TIMINGS

pytestmark = pytest.mark.camera


@pytest.fixture
def feed():
    cameras = attached_cameras()
    assert cameras, "no camera was found"
    with closing(CameraFeed(cameras[0])) as feed:
        feed.acquire_frame(30)
        yield feed


def test_camera_streams_distinct_frames_of_reported_size(feed):
    first, *_, last = feed.acquire_frames(10)
    assert first.pixels.shape == (first.settings["height"], first.settings["width"], 3)
    assert not np.array_equal(first.pixels, last.pixels)


def test_identity_is_unchanged_after_resize(feed):
    assert feed.apply_settings({"width": 640, "height": 480}).pixels.shape[1] == 640
    assert feed.camera.info in [camera.info for camera in attached_cameras()]


@pytest.mark.parametrize("control", ["exposure", "white_balance"])
def test_control_lock_is_verified_from_pixels(feed, control):
    adjuster = ControlAdjuster(feed, HARDWARE_TIMINGS.settle_s)
    adjuster.lock_controls()
    assert adjuster.verify_lock(control) is ControlLockState.VERIFIED
