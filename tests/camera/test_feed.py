import threading
from contextlib import closing

import numpy as np
import pytest

from tests.calibration.helpers import make_small_camera, wait_until
from tongue_station.camera.base import CameraError
from tongue_station.camera.feed import CameraFeed, FeedStatus
from tongue_station.camera.replay import ReplayCamera
from tongue_station.imaging.files import encode_png


def test_feed_reports_no_camera_then_opens_one_attached_later():
    attached = []
    with closing(CameraFeed(lambda: next(iter(attached), None), retry_interval_s=0.01)) as feed:
        with pytest.raises(CameraError, match="No camera"):
            feed.acquire_frame(30)
        attached.append(make_small_camera())
        wait_until(feed.get_latest_frame)


def test_blocked_driver_yields_no_stale_frame():
    camera, release = make_small_camera(), threading.Event()
    with closing(CameraFeed(camera, freeze_timeout_s=0.3)) as feed:
        last = feed.acquire_frame(30).pixels
        camera.read = lambda: release.wait() and last
        wait_until(lambda: feed.status is FeedStatus.FROZEN)
        assert feed.get_latest_frame() is None
        release.set()


def test_feed_recovers_from_driver_exception():
    camera = make_small_camera()
    errors, read = [RuntimeError("driver")], camera.read

    def read_or_raise():
        if errors:
            raise errors.pop()
        return read()

    camera.read = read_or_raise
    with closing(CameraFeed(camera, retry_interval_s=0.01)) as feed:
        assert feed.acquire_frame(30).pixels.shape == (360, 480, 3)


def test_replay_repeats_photo_until_advanced_and_reports_corrupt_file(tmp_path):
    for level in (10, 20):
        (tmp_path / f"舌{level}.png").write_bytes(encode_png(np.full((8, 8, 3), level, np.uint8)))
    (tmp_path / "舌30.png").write_bytes(b"")
    camera = ReplayCamera(tmp_path)
    with closing(CameraFeed(camera, retry_interval_s=0.01)) as feed:
        assert [frame.pixels.max() for frame in feed.acquire_frames(2, 30)] == [10, 10]
        camera.advance_photo()
        assert feed.acquire_frame(30).pixels.max() == 20
        camera.advance_photo()
        wait_until(lambda: "舌30.png" in feed.message)
        camera.advance_photo()
        assert feed.acquire_frame(30).pixels.max() == 10
