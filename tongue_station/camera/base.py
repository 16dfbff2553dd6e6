"""The `Camera` protocol and the value types shared by all drivers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from tongue_station.errors import StationError
from tongue_station.imaging.pixels import CameraRgb

type Settings = Mapping[str, float]
"""`width`, `height` and, where supported, `exposure`, `gain`, `white_balance` and `focus`."""

AUTO_EXPOSURE, AUTO_WHITE_BALANCE = "auto_exposure", "auto_white_balance"
"""Keys that are in a camera's settings only while it reports that the automatic mode is on."""


class CameraError(StationError):
    """A camera cannot be opened, read or configured."""


@dataclass(frozen=True)
class CameraInfo:
    """A camera's identity, display name and kind."""

    identity: str
    """Stable across restarts and reconnections, unlike the system's device index."""
    name: str
    simulated: bool = False
    still: bool = False
    """True if it replays stored photos, so that identical frames are not a fault."""
    reports_auto_white_balance: bool = False
    """True if white balance is fixed, even without a control, unless it reports otherwise."""


@dataclass(frozen=True)
class Control:
    """The range of one setting, in the camera's own units."""

    lowest: float
    highest: float
    step: float = 1


@dataclass(frozen=True, eq=False)
class Frame:
    """One image with its time, sequence number, camera and settings."""

    pixels: CameraRgb
    """Shared between readers; must not be modified."""
    time_s: float
    """The `time.monotonic` value when the frame was read."""
    sequence: int
    camera: CameraInfo = CameraInfo("", "")
    settings: Settings = field(default_factory=dict)


class Camera(Protocol):
    """A camera driver, called from the feed's thread only. Device failures raise `CameraError`."""

    queued_frames: int
    """The maximum number of frames already exposed and buffered when `read` is called."""

    @property
    def info(self) -> CameraInfo:
        """The camera's identity and name; available before `open`."""

    def open(self) -> None:
        """Open the device and start streaming."""

    def close(self) -> None:
        """Release the device; a no-op if it is not open."""

    def read(self) -> CameraRgb:
        """Block until the next frame and return its pixels."""

    def controls(self) -> Mapping[str, Control]:
        """Return the range of each adjustable setting, by name."""

    def sizes(self) -> list[tuple[int, int]]:
        """Return the candidate (width, height) pairs; the device may not support all."""

    def settings(self) -> Settings:
        """Return the settings that the device reports, which may differ from those requested."""

    def configure(self, settings: Settings) -> None:
        """Apply `settings` and disable the automatic mode of each."""
