"""The V4L2 path against the kernel's virtual camera. As root, in a virtual machine:

modprobe vivid && python -m tests.benchmarks.vivid
"""

from contextlib import closing
from pathlib import Path

import numpy as np

from tests.calibration.helpers import wait_until
from tongue_station.camera.feed import CameraFeed
from tongue_station.camera.usb import list_usb_cameras

DRIVER = Path("/sys/bus/platform/drivers/vivid")


def measure_saturation(frame):
    """Return the mean range of each pixel's channels, in 8-bit levels."""
    return float(np.ptp(frame.pixels, axis=2).mean())


def main():
    """Check streaming, resizing, controls and reconnection on the vivid driver."""
    camera = next(candidate for candidate in list_usb_cameras() if "vivid" in candidate.info.name)
    with closing(CameraFeed(camera, freeze_timeout_s=20)) as feed:
        first = feed.acquire_frame(60)
        print(camera.info, dict(first.settings), list(feed.controls), sep="\n")
        assert first.pixels.shape == (1080, 1920, 3)
        bars = feed.apply_settings({"width": 640, "height": 360})
        assert bars.pixels.shape == (360, 640, 3)
        red, green, blue = bars.pixels[300, 5 * 80 + 40].tolist()  # the sixth of the colour bars
        assert red > 150 > 30 > max(green, blue)
        desaturated = feed.apply_settings({"saturation": 20})
        before, after = measure_saturation(bars), measure_saturation(desaturated)
        print(f"saturation {before:.0f}, then {after:.0f}")
        assert after < before / 3
        (DRIVER / "unbind").write_text("vivid.0")
        wait_until(lambda: feed.get_latest_frame() is None)
        print("unplugged:", feed.message)
        (DRIVER / "bind").write_text("vivid.0")
        reconnected = feed.acquire_frame(60)
        print(dict(desaturated.settings), dict(reconnected.settings), sep="\n")
        # vivid's gain wanders under an automatic mode that OpenCV has no property for.
        assert {**reconnected.settings, "gain": 0} == {**desaturated.settings, "gain": 0}
        assert measure_saturation(reconnected) < before / 3
        print("replugged with its settings")


if __name__ == "__main__":
    main()
