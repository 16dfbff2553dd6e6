"""USB video cameras, through OpenCV."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from tongue_station.camera.base import CameraError, CameraInfo, Control, Settings
from tongue_station.camera.opencv_backends import DIRECTSHOW, MEDIA_FOUNDATION, V4L2, Backend
from tongue_station.i18n import tr
from tongue_station.imaging.pixels import CameraRgb

BACKENDS = {"linux": (V4L2,), "win32": (DIRECTSHOW, MEDIA_FOUNDATION)}.get(sys.platform, ())
SYSFS = Path("/sys/class/video4linux")
_UNSUPPORTED = -1
_MJPG = cv2.VideoWriter.fourcc(*"MJPG")  # uncompressed, USB 2 carries 5 full-HD frames a second
_DEFAULT_SIZE = {"width": 1920, "height": 1080}  # rather than the 640 × 480 that drivers start at
_SIZES = [
    (640, 480), (1280, 720), (1280, 960), (1600, 1200), (1920, 1080), (2048, 1536),
    (2560, 1440), (2592, 1944), (3264, 2448), (3840, 2160), (4000, 3000),
]  # fmt: skip
_RANGES = {
    "gain": Control(0, 255),
    "white_balance": Control(2000, 7500, 10),
    "focus": Control(0, 1023),
}
_READ_ATTEMPTS = 3  # a damaged JPEG fails one read


class UsbCamera:
    """A `Camera` for a USB video device on one OpenCV backend."""

    queued_frames = 4  # V4L2's buffers; the others hold fewer

    def __init__(self, info: CameraInfo, backend: Backend) -> None:
        self.info, self._backend = info, backend
        self._capture = cv2.VideoCapture()
        self._size: dict[str, float] = {}
        self._values: dict[str, float] = {}
        self._configured_names: set[str] = set()

    def open(self) -> None:
        """Look up the device by identity, since its index may have changed, and open it."""
        if (device := _list_devices(self._backend).get(self.info.identity)) is None:
            raise CameraError()
        if not self._capture.open(device.index, self._backend.api):
            raise CameraError(
                tr(
                    "The camera cannot be opened. Close other programs that use it, and check "
                    "that this account may use cameras."
                )
            )
        self._size, self._values, self._configured_names = {}, {}, set()
        for name, key in self._backend.properties.items():
            value = self._capture.get(key)
            # −1 is also a valid value (an exposure of 0.5 s); `set` succeeds only in that case.
            if value != _UNSUPPORTED or self._capture.set(key, value):
                self._values[name] = value

    def close(self) -> None:
        """Release the capture."""
        self._capture.release()

    def read(self) -> CameraRgb:
        """Read the next frame as RGB, retrying after a corrupt one."""
        for _ in range(_READ_ATTEMPTS):
            try:
                succeeded, pixels = self._capture.read()
            except cv2.error:
                continue
            if succeeded and pixels is not None:
                self._size = {"width": pixels.shape[1], "height": pixels.shape[0]}
                conversion = cv2.COLOR_BGR2RGB if pixels.ndim == 3 else cv2.COLOR_GRAY2RGB
                return cv2.cvtColor(pixels, conversion)
        raise CameraError()

    def controls(self) -> Mapping[str, Control]:
        """Return the assumed range of each control that the device supports."""
        ranges = {"exposure": self._backend.exposure, **_RANGES}
        return {name: control for name, control in ranges.items() if name in self._values}

    def sizes(self) -> list[tuple[int, int]]:
        """Return common sizes; OpenCV cannot list a device's own."""
        return _SIZES

    def settings(self) -> Settings:
        """Return the size, the control values and the automatic modes that are on.

        A backend that cannot read values writes them again, undoing another program's changes.
        """
        keys = self._backend.properties
        if self._backend.reads_back:
            self._values = {name: self._capture.get(keys[name]) for name in self._values}
            # DirectShow's reads still succeed once the camera is gone, but every `get` fails.
            if len(self._values) > 1 and set(self._values.values()) == {_UNSUPPORTED}:
                raise CameraError()
        else:
            for name in self._configured_names:
                self._capture.set(keys[name], self._values[name])
        automatic_modes = {
            name: 1
            for name, (key, enabled_values) in self._backend.automatic_modes.items()
            if self._capture.get(key) in enabled_values
        }
        return {**self._size, **self._values, **automatic_modes}

    def configure(self, settings: Settings) -> None:
        """Apply the size, then switch each given control to manual and set it."""
        size = {key: settings.get(key, old) for key, old in (self._size or _DEFAULT_SIZE).items()}
        if size != self._size:
            self._set_size(size)
        for name, value in settings.items():
            if name in self._values:
                if name in self._backend.manual_modes:
                    self._capture.set(*self._backend.manual_modes[name])
                if self._capture.set(self._backend.properties[name], value):
                    self._values[name] = value
                    self._configured_names.add(name)

    def _set_size(self, size: Settings) -> None:
        for step in self._backend.format_steps:
            if step == "mjpg":
                self._capture.set(cv2.CAP_PROP_FOURCC, _MJPG)
            else:
                self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size["width"])
                self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size["height"])
        self.read()  # the actual size is known only from a frame


def list_usb_cameras() -> list[UsbCamera]:
    """List USB cameras; on Windows once per backend, since only one of them may work."""
    cameras = []
    for backend in BACKENDS:
        devices = _list_devices(backend)
        names = Counter(device.name for device in devices.values())
        for number, (identity, device) in enumerate(devices.items(), 1):
            name = device.name + f" {number}" * (names[device.name] > 1)
            name += f" ({backend.name})" * (len(BACKENDS) > 1)
            cameras.append(UsbCamera(CameraInfo(identity, name), backend))
    return cameras


def _list_devices(backend: Backend) -> dict[str, Any]:
    """Return devices by identity; the port distinguishes those with equal or no serial numbers."""
    devices = sorted(enumerate_cameras(backend.api), key=lambda device: device.index)
    identify = _identify_linux_device if backend is V4L2 else _identify_windows_device
    identifiers = [identify(device) for device in devices]
    counts = Counter(identifier for identifier, _ in identifiers)
    return {
        f"{backend.name}:{identifier}" + f"@{port}" * (counts[identifier] > 1): device
        for device, (identifier, port) in zip(devices, identifiers, strict=True)
    }


def _identify_linux_device(device: Any) -> tuple[str, str]:
    node = SYSFS / Path(device.path).name
    interface = (node / "device").resolve()
    serial, stream = (
        path.read_text(errors="replace").strip() if path.is_file() else ""
        for path in (interface.parent / "serial", node / "index")
    )
    model = f"{device.vid:04x}:{device.pid:04x}" if device.vid and device.pid else device.name
    return f"{model}:{serial}:{interface.name.partition(':')[2]}:{stream}", interface.name


def _identify_windows_device(device: Any) -> tuple[str, str]:
    """Return the device path without its backend-specific interface class, and the index."""
    return re.sub(r"#\{[^}]*\}", "", device.path or device.name).lower(), str(device.index)
