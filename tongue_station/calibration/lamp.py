"""Lamp warm-up and flicker, measured in linear light through a colour profile."""

from collections.abc import Sequence

import numpy as np

from tongue_station.calibration.data_files import get_tolerance
from tongue_station.calibration.grey_card import compute_cell_means, compute_luminance
from tongue_station.calibration.profile import ColourProfile
from tongue_station.imaging.pixels import CameraRgb

_BAND_COUNT = 24
_MIN_READINGS = 4


class WarmUpMonitor:
    """A time series of the lamp's level, and its drift over the last `window_s` seconds."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self.readings: list[tuple[float, float]] = []
        """(time in seconds, level) pairs."""

    @property
    def drift_per_minute(self) -> float | None:
        """The level's relative slope over the last window; None until a window has elapsed."""
        if len(self.readings) < _MIN_READINGS:
            return None
        times_s, levels = np.array(self.readings).T
        start = np.searchsorted(times_s, times_s[-1] - self._window_s, side="right") - 1
        if start < 0:
            return None
        recent = slice(min(start, len(levels) - _MIN_READINGS), None)
        slope = np.polyfit(times_s[recent] - times_s[-1], levels[recent], 1)[0]
        return float(slope * 60 / levels[recent].mean())

    @property
    def stable(self) -> bool:
        """Whether the drift is known and within tolerance."""
        drift = self.drift_per_minute
        return drift is not None and abs(drift) <= get_tolerance("lamp", "drift_per_minute")


def measure_light_level(frame: CameraRgb, profile: ColourProfile) -> float:
    """Return the frame's mean luminance; 1 is a perfect white."""
    return float(compute_luminance(profile, compute_cell_means([frame], 32, _BAND_COUNT)).mean())


def measure_flicker(frames: Sequence[CameraRgb], profile: ColourProfile) -> float:
    """Return the relative amplitude of the luminance over successive frames of a static scene.

    Each horizontal band is measured separately, since a rolling shutter turns flicker into moving
    bands that leave the frame's mean constant.
    """
    bands = compute_luminance(profile, compute_cell_means(frames, 8, _BAND_COUNT)).mean(axis=2)
    return float(np.sqrt(2) * np.median(bands.std(axis=0) / bands.mean(axis=0)))
