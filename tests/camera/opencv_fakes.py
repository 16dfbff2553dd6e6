"""Fake webcams and captures that mimic OpenCV's cap_v4l, cap_dshow and cap_msmf backends."""

from types import SimpleNamespace

import cv2
import numpy as np

from tongue_station.camera.simulated import Scene, SimulatedCamera

MJPG, YUYV = cv2.VideoWriter.fourcc(*"MJPG"), cv2.VideoWriter.fourcc(*"YUYV")
SIZES = {YUYV: [(320, 240), (480, 360)], MJPG: [(320, 240), (480, 360), (640, 480)]}
DEFAULTS = {"exposure": 15.625, "gain": 0, "white_balance": 5000, "saturation": 64, "zoom": 100}


class FakeWebcam:
    """A fake device that resets its settings when plugged in. Exposure is in milliseconds."""

    def __init__(self, serial="A1"):
        self.serial = serial
        self.busy = self.stuck_on_auto = False
        self.sensor = SimulatedCamera(320, 240, scene=Scene.CHART, frames_per_s=200)
        self.plug_in()

    def plug_in(self):
        """Attach the device with its default settings."""
        self.attached, self.values = True, dict(DEFAULTS)
        self.automatic = {"exposure", "white_balance"}
        self.fourcc, self.size = YUYV, (320, 240)

    def select_format(self, fourcc, size):
        """Select `fourcc` and its supported size nearest to `size`."""
        self.fourcc = fourcc
        self.size = min(
            SIZES[fourcc], key=lambda candidate: np.abs(np.subtract(candidate, size)).sum()
        )

    def expose_frame(self):
        """Return a BGR frame; controls in automatic mode ignore their set values."""
        automatic = self.automatic | {"exposure"} if self.stuck_on_auto else self.automatic
        values = self.values | {name: DEFAULTS[name] for name in automatic}
        if "exposure" in automatic:
            values |= {"exposure": 7, "gain": 0}
        self.sensor.configure(values | {"width": self.size[0], "height": self.size[1]})
        return self.sensor.read()[..., ::-1].copy()


class FakeCapture:
    """A fake `cv2.VideoCapture` that delays frames by `queue_length` reads."""

    queue_length = 1

    def __init__(self, webcams):
        self._webcams = webcams
        self.device, self._queue, self._requested_size = None, [], {}

    def open(self, index, api):
        """Open the attached device at `index`; return False if it is busy."""
        assert api == self.api
        device = [webcam for webcam in self._webcams if webcam.attached][index]
        self.device, self._queue = None if device.busy else device, []
        self._values_at_open = device.values
        return self.device is not None

    @property
    def connected(self):
        """Whether the handle is valid; unplugging invalidates it permanently."""
        return self.device.attached and self.device.values is self._values_at_open

    def release(self):
        """Close the device."""
        self.device = None

    def read(self):
        """Return (success, the oldest queued frame)."""
        if not self.connected:
            return False, None
        while len(self._queue) <= self.queue_length:
            self._queue.append(self.device.expose_frame())
        return True, self._queue.pop(0)

    def get(self, key):
        """Return a property in the backend's units, or -1 if it is unavailable."""
        if key == cv2.CAP_PROP_AUTO_WB and self.connected and self.api != cv2.CAP_MSMF:
            return float("white_balance" in self.device.automatic)
        if (name := self.names.get(key)) is None or not self.connected:
            return -1.0
        value = self.get_value(name)
        return float(round(self.from_ms(value) if name == "exposure" else value))

    def get_value(self, name):
        """Return the value that the backend reports for the control `name`."""
        return self.device.values[name]

    def set_value(self, key, value):
        """Store a property given in the backend's units; return whether it was accepted."""
        name = self.names[key]
        self.device.values[name] = self.to_ms(value) if name == "exposure" else value
        return True

    def request_size(self, key, value, fourcc):
        """Record one dimension; once both are set, select the nearest size."""
        self._requested_size[key] = value
        if len(self._requested_size) == 2:
            self.restart_stream(
                fourcc, [self._requested_size.pop(side) for side in SIZE_PROPERTIES]
            )
        return True

    def restart_stream(self, fourcc, size):
        """Select a format and size, and clear the queue."""
        self.device.select_format(fourcc, size)
        self._queue = []
        return True


SIZE_PROPERTIES = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
PROPERTY_NAMES = {
    cv2.CAP_PROP_EXPOSURE: "exposure",
    cv2.CAP_PROP_GAIN: "gain",
    cv2.CAP_PROP_SATURATION: "saturation",
    cv2.CAP_PROP_ZOOM: "zoom",
}


class V4l2Capture(FakeCapture):
    """V4L2: exposure in units of 100 µs; controls in automatic mode reject writes."""

    api, queue_length = cv2.CAP_V4L2, 3
    names = PROPERTY_NAMES | {cv2.CAP_PROP_WB_TEMPERATURE: "white_balance"}

    def from_ms(self, milliseconds):
        """Convert milliseconds to units of 100 µs."""
        return milliseconds * 10

    def to_ms(self, value):
        """Convert units of 100 µs to milliseconds, clamped to the device's range."""
        return min(max(value, 5), 330) / 10  # the driver clamps

    def set(self, key, value):
        """Set a property as cap_v4l does."""
        device = self.device
        if key in SIZE_PROPERTIES:
            return self.request_size(key, value, device.fourcc)
        if key == cv2.CAP_PROP_FOURCC:
            return self.restart_stream(value, device.size)
        if key == cv2.CAP_PROP_AUTO_EXPOSURE and value in (1, 3):  # all that a UVC menu has
            (device.automatic.discard if value == 1 else device.automatic.add)("exposure")
            return True
        if key == cv2.CAP_PROP_AUTO_WB:
            (device.automatic.add if value else device.automatic.discard)("white_balance")
            return True
        return (
            key in self.names
            and self.names[key] not in device.automatic
            and self.set_value(key, value)
        )


class WindowsCapture(FakeCapture):
    """Behaviour common to the Windows backends: exposure in log2 seconds."""

    def from_ms(self, milliseconds):
        """Convert milliseconds to log2 seconds."""
        return np.log2(milliseconds / 1000)

    def to_ms(self, value):
        """Convert log2 seconds to milliseconds."""
        return 1000 * 2 ** int(value)

    def set_value(self, key, value):
        """Store a property; reject a value outside its range."""
        low, high = {"exposure": (-10, 0), "gain": (0, 20)}.get(self.names[key], (0, 6500))
        return low <= value <= high and super().set_value(key, value)


class DirectShowCapture(WindowsCapture):
    """DirectShow: a new size resets the format, and reads succeed after unplugging."""

    api = cv2.CAP_DSHOW
    names = PROPERTY_NAMES | {cv2.CAP_PROP_WB_TEMPERATURE: "white_balance"}

    def set(self, key, value):
        """Set a property as cap_dshow does."""
        device = self.device
        if key in SIZE_PROPERTIES:
            return self.request_size(key, value, YUYV)
        if key == cv2.CAP_PROP_FOURCC:
            return self.restart_stream(value, device.size)
        if key == cv2.CAP_PROP_AUTO_EXPOSURE:
            (device.automatic.add if round(value) == 1 else device.automatic.discard)("exposure")
            return True
        if key == cv2.CAP_PROP_AUTO_WB:
            (device.automatic.add if value == 1 else device.automatic.discard)("white_balance")
            device.values["white_balance"] = DEFAULTS["white_balance"]
            return True
        if key == cv2.CAP_PROP_WB_TEMPERATURE:
            device.automatic.discard("white_balance")
        return key in self.names and self.set_value(key, value)

    def restart_stream(self, fourcc, size):
        """Restart the stream; unlike V4L2, search every format for the size."""
        self.device.select_format(MJPG, size)
        self.device.fourcc, self._queue = fourcc, []
        return True

    def read(self):
        """Return the next frame or, once unplugged, the last one as a success."""
        if self.connected:
            self._last = super().read()[1]
        return True, self._last.copy()


class MediaFoundationCapture(WindowsCapture):
    """Media Foundation: `get` returns defaults, and setting a value makes it manual."""

    api = cv2.CAP_MSMF
    names = PROPERTY_NAMES | {cv2.CAP_PROP_TEMPERATURE: "white_balance"}

    def get_value(self, name):
        """Return the control's default value."""
        return DEFAULTS[name]  # its GetRange call overwrites what Get found

    def set(self, key, value):
        """Set a property as cap_msmf does."""
        if key in SIZE_PROPERTIES:
            return self.request_size(key, value, MJPG)
        assert key != cv2.CAP_PROP_FOURCC, "that would change what read returns"
        if key == cv2.CAP_PROP_AUTO_EXPOSURE:
            self.set_value(cv2.CAP_PROP_EXPOSURE, value)
            (self.device.automatic.add if value else self.device.automatic.discard)("exposure")
            return True
        if key not in self.names or not self.set_value(key, value):
            return False
        self.device.automatic.discard(self.names[key])
        return True


def enumerate_webcams(webcams, api, sysfs):
    """Mimic `enumerate_cameras`; for V4L2, also create the sysfs entries under `sysfs`."""
    for index, webcam in enumerate(device for device in webcams if device.attached):
        path = rf"\\?\usb#vid_046d&pid_0825#{webcam.serial}#{{{api}-guid}}\global"
        if api == cv2.CAP_V4L2:
            path, node = f"/dev/video{index}", sysfs / f"video{index}"
            port = sysfs / f"1-{webcams.index(webcam)}"
            interface = port / f"{port.name}:1.0"
            interface.mkdir(parents=True, exist_ok=True)
            (port / "serial").write_text(webcam.serial + "\n")
            node.mkdir(exist_ok=True)
            (node / "device").unlink(missing_ok=True)
            (node / "device").symlink_to(interface)
        yield SimpleNamespace(index=index, name="Webcam", path=path, vid=0x046D, pid=0x0825)
