"""GenICam industrial cameras, through `harvesters` and the vendor's GenTL producer."""

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tongue_station.camera.base import (
    AUTO_EXPOSURE,
    AUTO_WHITE_BALANCE,
    CameraError,
    CameraInfo,
    Control,
    Settings,
)
from tongue_station.camera.feed import INCOMPLETE_FRAMES_MESSAGE
from tongue_station.i18n import tr
from tongue_station.imaging.pixels import CameraRgb

_PIXEL_FORMAT = re.compile(r"(Mono|Bayer(?:RG|GR|GB|BG)|RGBa?|BGRa?)(8|10|12|14|16)(p|Packed)?")
# GenICam names a mosaic by its first row; OpenCV's two-letter names start one pixel further in.
_TO_RGB = {
    "Mono": cv2.COLOR_GRAY2RGB,
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
    "BGR": cv2.COLOR_BGR2RGB,
    "RGBa": cv2.COLOR_RGBA2RGB,
    "BGRa": cv2.COLOR_BGRA2RGB,
}
# Standard feature names, then those of older GigE cameras.
_FEATURES = {
    "width": ("Width",),
    "height": ("Height",),
    "exposure": ("ExposureTime", "ExposureTimeAbs"),
    "gain": ("Gain", "GainRaw"),
    "white_balance": ("BalanceRatio", "BalanceRatioAbs"),
    "blue_balance": ("BalanceRatio", "BalanceRatioAbs"),
    "green_balance": ("BalanceRatio", "BalanceRatioAbs"),
    "gamma": ("Gamma",),
    "black_level": ("BlackLevel", "BlackLevelRaw"),
}
_BALANCE_SELECTORS = {"white_balance": "Red", "blue_balance": "Blue", "green_balance": "Green"}
_AUTO_FEATURES = {"exposure": "ExposureAuto", "gain": "GainAuto"} | dict.fromkeys(
    _BALANCE_SELECTORS, "BalanceWhiteAuto"
)
_AUTOMATIC_MODES = {AUTO_EXPOSURE: "ExposureAuto", AUTO_WHITE_BALANCE: "BalanceWhiteAuto"}
_STEPS = {"exposure": 1, "gain": 0.1, "white_balance": 0.01}
_MAX_VALUES = {"exposure": 250_000}  # µs
_FETCH_TIMEOUT_S = 2.0
_READ_WRITE = 4
_READABLE = (3, _READ_WRITE)  # GenApi's EAccessMode


def convert_to_rgb(data: np.ndarray, pixel_format: str, width: int, height: int) -> CameraRgb:
    """Convert unpacked samples, with optional row padding, to a new RGB array.

    Depths over 8 bits are scaled to the full 16-bit range.
    """
    if (match := _PIXEL_FORMAT.fullmatch(pixel_format)) is None:
        raise CameraError(
            tr("The camera's pixel format {name} is not supported.", name=pixel_format)
        )
    layout, bits = match[1], int(match[2])
    channels = 1 if layout.startswith(("Mono", "Bayer")) else len(layout)
    pixels = data.reshape(height, -1)[:, : width * channels].reshape(height, width, channels)
    if bits > 8:
        pixels = np.round(pixels * np.float32(65535 / (2**bits - 1))).astype(np.uint16)
    return cv2.cvtColor(pixels, _TO_RGB[layout]) if layout in _TO_RGB else pixels.copy()


def select_pixel_format(available: list[str]) -> str | None:
    """Prefer colour, then the depth nearest 12 bits, which linear data needs in the shadows."""
    matches = [match for name in available if (match := _PIXEL_FORMAT.fullmatch(name))]
    matches.sort(key=lambda match: (match[1] == "Mono", abs(int(match[2]) - 12), bool(match[3])))
    return matches[0][0] if matches else None


class ProducerRegistry:
    """GenTL producers shared by all cameras, since a process may open each only once."""

    def __init__(self) -> None:
        self._harvester: Any = None
        self._lock = threading.Lock()
        self._in_use: list[Any] = []

    def list_devices(self) -> dict[str, Any]:
        """Return devices by identity; cached during a stream, which enumeration would end."""
        directories = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
        files = sorted({file for path in directories for file in Path(path).glob("*.cti")})
        if not files or not find_spec("harvesters"):
            return {}
        from harvesters.core import Harvester

        with self._lock:
            if not self._in_use:
                self._harvester = self._harvester or Harvester()
                for file in files:
                    self._harvester.add_file(str(file))
                self._harvester.update()
            return {
                f"GenICam:{device.vendor}:{device.model}:{device.serial_number}": device
                for device in self._harvester.device_info_list
            }

    def open_device(self, identity: str) -> Any:
        """Return an image acquirer for `identity`; raise `CameraError` if it is not attached."""
        if (device := self.list_devices().get(identity)) is None:
            raise CameraError()
        with self._lock:
            self._in_use.append(self._harvester.create(device))
            return self._in_use[-1]

    def close_device(self, acquirer: Any) -> None:
        """Destroy an acquirer returned by `open_device`."""
        with self._lock:
            self._in_use.remove(acquirer)
            acquirer.destroy()


PRODUCERS = ProducerRegistry()


class GenicamCamera:
    """A `Camera` for a GenICam device."""

    queued_frames = 3  # harvesters' buffers

    def __init__(self, info: CameraInfo, producers: ProducerRegistry = PRODUCERS) -> None:
        self.info, self._producers = info, producers
        self._acquirer: Any = None

    def open(self) -> None:
        """Select free-running acquisition and the best pixel format, and start streaming."""
        with _translate_genicam_errors():
            self._acquirer = self._producers.open_device(self.info.identity)
            self._set_enum("TriggerMode", "Off")
            self._set_enum("AcquisitionMode", "Continuous")
            if best := select_pixel_format(self._get_node("PixelFormat").symbolics):
                self._set_enum("PixelFormat", best)
            # A camera may hide its balance ratios in automatic mode, or have none.
            self._set_enum("BalanceWhiteAuto", "Off")
            self._acquirer.start()

    def close(self) -> None:
        """Release the device, ignoring errors from a disconnected one."""
        acquirer, self._acquirer = self._acquirer, None
        if acquirer:
            with suppress(CameraError), _translate_genicam_errors():  # fails if unplugged
                self._producers.close_device(acquirer)

    def read(self) -> CameraRgb:
        """Fetch the next complete buffer and convert it to RGB."""
        with _translate_genicam_errors(), self._fetch_buffer() as buffer:
            image = buffer.payload.components[0]
            return convert_to_rgb(image.data, image.data_format, image.width, image.height)

    def controls(self) -> Mapping[str, Control]:
        """Return the ranges of exposure (µs), gain and red balance ratio, where supported."""
        with _translate_genicam_errors():
            return {
                name: Control(
                    node.min,
                    min(node.max, _MAX_VALUES.get(name, node.max)),
                    _get_increment(node) or step,
                )
                for name, step in _STEPS.items()
                if (node := self._get_feature(name))
            }

    def sizes(self) -> list[tuple[int, int]]:
        """Return the sensor's maximum size."""
        with _translate_genicam_errors():
            return [(self._get_feature("width").max, self._get_feature("height").max)]

    def settings(self) -> Settings:
        """Read the current value of every supported feature, and the automatic modes."""
        with _translate_genicam_errors():
            values = {name: node.value for name in _FEATURES if (node := self._get_feature(name))}
            return values | {
                name: 1
                for name, feature in _AUTOMATIC_MODES.items()
                if (node := self._get_node(feature)) and node.value != "Off"
            }

    def configure(self, settings: Settings) -> None:
        """Write `settings`, clamped to their ranges, restarting the stream if the size changes."""
        with _translate_genicam_errors():
            size = {key: settings[key] for key in ("width", "height") if key in settings}
            resizing = any(self._get_feature(key).value != value for key, value in size.items())
            if resizing:
                self._acquirer.stop()  # the size is locked while it streams
            for name in filter(settings.__contains__, _FEATURES):
                if name in _AUTO_FEATURES:
                    self._set_enum(_AUTO_FEATURES[name], "Off")
                if (node := self._get_feature(name)) and node.get_access_mode() == _READ_WRITE:
                    node.value = _clamp_value(node, settings[name])
            if resizing:
                self._acquirer.start()

    def _fetch_buffer(self) -> Any:
        """Wait for a complete buffer; `fetch` would restart its timeout at each incomplete one."""
        deadline_s = time.monotonic() + _FETCH_TIMEOUT_S
        while (remaining_s := deadline_s - time.monotonic()) > 0:
            if (buffer := self._acquirer.try_fetch(timeout=remaining_s)) is not None:
                return buffer
        raise CameraError(tr(INCOMPLETE_FRAMES_MESSAGE))

    def _get_node(self, name: str) -> Any:
        """Return the GenApi node `name`, or None if it is absent or currently unreadable."""
        nodes = self._acquirer.remote_device.node_map
        node = getattr(nodes, name, None)
        return node if node is not None and node.get_access_mode() in _READABLE else None

    def _get_feature(self, name: str) -> Any:
        selector = _BALANCE_SELECTORS.get(name)
        if selector and not self._set_enum("BalanceRatioSelector", selector):
            return None
        return next(filter(None, map(self._get_node, _FEATURES[name])), None)

    def _set_enum(self, name: str, entry: str) -> bool:
        node = self._get_node(name)
        if node and entry in node.symbolics and node.get_access_mode() == _READ_WRITE:
            node.value = entry
            return True
        return False


def list_genicam_cameras(producers: ProducerRegistry = PRODUCERS) -> list[GenicamCamera]:
    """List the devices of the producers in `GENICAM_GENTL64_PATH`, without opening them."""
    return [
        GenicamCamera(
            CameraInfo(
                identity, f"{device.model} {device.serial_number}", reports_auto_white_balance=True
            ),
            producers,
        )
        for identity, device in producers.list_devices().items()
    ]


def _get_increment(node: Any) -> int | None:
    return node.inc if isinstance(node.value, int) else None


def _clamp_value(node: Any, value: float) -> float:
    """Clamp and round `value` to the node's range and increment, as GenApi requires."""
    value = min(max(value, node.min), node.max)
    if step := _get_increment(node):
        return node.min + int((value - node.min) // step) * step
    return float(value)


@contextmanager
def _translate_genicam_errors() -> Iterator[None]:
    from genicam import genapi, gentl

    try:
        yield
    except gentl.AccessDeniedException as error:
        raise CameraError(tr("Another program is using the camera. Close it.")) from error
    except (gentl.GenericException, genapi.GenericException) as error:
        raise CameraError() from error
