import sys
from contextlib import closing

import cv2
import pytest

from tests.calibration.helpers import FAST_TIMINGS, wait_until
from tests.camera import opencv_fakes as fakes
from tongue_station.calibration.charts import load_builtin_chart
from tongue_station.camera import opencv_backends, usb
from tongue_station.camera.control_lock import ControlLockState
from tongue_station.camera.feed import CameraFeed, FeedStatus
from tongue_station.camera.simulated import Scene
from tongue_station.workflow.calibration.camera_service import CameraService
from tongue_station.workflow.calibration.session import CalibrationSession

BACKEND_FAKES = {
    "v4l2": (opencv_backends.V4L2, fakes.V4l2Capture),
    "dshow": (opencv_backends.DIRECTSHOW, fakes.DirectShowCapture),
    "msmf": (opencv_backends.MEDIA_FOUNDATION, fakes.MediaFoundationCapture),
}
if sys.platform == "win32":
    del BACKEND_FAKES["v4l2"]  # the kernel's file names have colons
VALID_EXPOSURE = {"v4l2": 40, "dshow": -8, "msmf": -8}


@pytest.fixture(params=BACKEND_FAKES)
def system(request):
    return request.param


@pytest.fixture
def webcams(system, monkeypatch, tmp_path):
    (backend, capture), webcams = BACKEND_FAKES[system], [fakes.FakeWebcam()]
    monkeypatch.setattr(usb, "BACKENDS", (backend,))
    monkeypatch.setattr(usb, "SYSFS", tmp_path)
    monkeypatch.setattr(
        usb, "enumerate_cameras", lambda api: fakes.enumerate_webcams(webcams, api, tmp_path)
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda: capture(webcams))
    return webcams


@pytest.fixture
def feed(webcams):
    with closing(
        CameraFeed(usb.list_usb_cameras()[0], retry_interval_s=0.02, freeze_timeout_s=1)
    ) as feed:
        feed.acquire_frame(30)
        yield feed


@pytest.fixture
def session(webcams, tmp_path):
    with closing(CameraService(tmp_path / "camera", discover=usb.list_usb_cameras)) as service:
        service.apply_settings({"width": 320, "height": 240})
        yield CalibrationSession(service, load_builtin_chart("passport"), FAST_TIMINGS)


def test_opens_at_largest_mjpg_size_and_reports_actual_size(feed, webcams):
    frame = feed.acquire_frame()
    assert frame.pixels.shape == (480, 640, 3)
    assert (frame.settings["width"], frame.settings["height"]) == (640, 480)
    assert webcams[0].fourcc == fakes.MJPG
    assert set(feed.controls) == {"exposure", "gain", "white_balance"}


def test_channel_order_is_rgb(feed):
    red, _, blue = feed.acquire_frame().pixels.mean(axis=(0, 1))
    assert red > blue + 5  # the simulated lamp is warm


def test_acquire_frame_skips_queued_frames(feed, webcams):
    webcams[0].sensor.scene = Scene.LAMP_OFF
    assert feed.acquire_frame().pixels.mean() < 20


def test_locks_are_verified_and_calibration_passes(session, webcams):
    assert session.lock_camera() == []
    assert webcams[0].automatic == set()
    assert session.locks == {
        "exposure": ControlLockState.VERIFIED,
        "gain": ControlLockState.VERIFIED,
        "white_balance": ControlLockState.VERIFIED,
        "focus": ControlLockState.UNSUPPORTED,
    }
    assert session.measure_chart().passed


def test_camera_that_ignores_manual_mode_fails_calibration(session, webcams):
    webcams[0].stuck_on_auto = True
    assert "Exposure does not stay locked" in session.lock_camera()[0]
    assert not session.measure_chart().passed


def test_reconnected_camera_is_reopened_at_new_index_with_its_settings(system, feed, webcams):
    webcam = webcams[0]
    before = feed.apply_settings({"exposure": VALID_EXPOSURE[system], "white_balance": 4000})
    webcam.attached = False
    wait_until(lambda: feed.status in (FeedStatus.UNPLUGGED, FeedStatus.FROZEN))
    assert feed.get_latest_frame() is None
    assert feed.message
    other_webcam = fakes.FakeWebcam("B2")
    other_webcam.sensor.scene = Scene.GREY_CARD
    webcams.insert(0, other_webcam)
    webcam.plug_in()
    after = feed.acquire_frame(30)
    assert after.settings == before.settings
    assert cv2.absdiff(after.pixels, before.pixels).mean() < 2


def test_busy_camera_is_reported_and_opened_once_released(webcams):
    webcams[0].busy = True
    with closing(CameraFeed(usb.list_usb_cameras()[0], retry_interval_s=0.02)) as feed:
        wait_until(lambda: "Close other programs" in feed.message)
        webcams[0].busy = False
        assert feed.acquire_frame(30).pixels.any()


def test_identical_models_get_distinct_names_and_identities(system, webcams):
    webcams.append(fakes.FakeWebcam("A1" if system == "v4l2" else "B2"))
    first, second = (camera.info for camera in usb.list_usb_cameras())
    assert first.identity != second.identity
    assert (first.name, second.name) == ("Webcam 1", "Webcam 2")


@pytest.mark.parametrize("system", [name for name in BACKEND_FAKES if name != "msmf"])
@pytest.mark.parametrize("setting", ["saturation", "zoom", "automatic white balance"])
def test_external_change_invalidates_profile(session, webcams, setting):
    session.lock_camera()
    session.measure_chart()
    session.save_calibration()
    assert session.service.get_profile_state().profile
    if setting in webcams[0].values:
        webcams[0].values[setting] = 190
    else:
        webcams[0].automatic.add("white_balance")
    wait_until(lambda: "settings have changed" in session.service.get_profile_state().message)
    assert session.service.get_profile_state().profile is None


@pytest.mark.parametrize("system", ["msmf"])
def test_backend_without_read_back_undoes_external_changes(session, webcams):
    values = webcams[0].values
    values["saturation"] = 90  # reported as the default, which the next start would restore
    session.lock_camera()
    assert values["saturation"] == 64
    values["zoom"] = 190
    wait_until(lambda: values["zoom"] == 100)
