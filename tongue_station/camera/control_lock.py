"""Tuning and locking of camera controls, verified from pixels.

Drivers report success for settings that they ignore, so their return values are not trusted.
"""

import time
from collections.abc import Callable
from enum import Enum

import cv2
import numpy as np

from tongue_station.camera.base import Control, Frame
from tongue_station.camera.feed import CameraFeed
from tongue_station.i18n import tr_noop
from tongue_station.imaging.pixels import CameraRgb, convert_to_8_bit, resize_to_fit

CONTROL_NAMES = {
    "exposure": tr_noop("Exposure"),
    "gain": tr_noop("Gain"),
    "white_balance": tr_noop("White balance"),
    "focus": tr_noop("Focus"),
}
_MAX_ATTEMPTS = 10
_LEVEL_TOLERANCE = 0.07  # below the target level
_MAX_RESIDUAL_FRACTION = 0.25  # of the change; an automatic mode leaves a larger residual


class ControlLockState(Enum):
    """The result of verifying a control's lock; each value is its untranslated label."""

    VERIFIED = tr_noop("locked")
    FAILED = tr_noop("not held")
    UNSUPPORTED = tr_noop("not offered")


def _measure_brightness(image: np.ndarray) -> float:
    return float(np.log(image.mean() + 1))


def _measure_red_blue_ratio(image: np.ndarray) -> float:
    red, _, blue = image.mean(axis=(0, 1)) + 1
    return float(np.log(red / blue))


def _measure_sharpness(image: np.ndarray) -> float:
    return float(np.log(cv2.Laplacian(image[..., 1], cv2.CV_32F).var() + 1))


# For each control: a logarithmic image metric, and the minimum change that exceeds noise.
_METRICS = {
    "exposure": (_measure_brightness, 0.05),
    "gain": (_measure_brightness, 0.03),
    "white_balance": (_measure_red_blue_ratio, 0.03),
    "focus": (_measure_sharpness, 0.15),
}


class ControlAdjuster:
    """Adjusts a feed's controls.

    `settle_s` is the time for a setting to take effect, and for an automatic mode to revert it.
    """

    def __init__(self, feed: CameraFeed, settle_s: float) -> None:
        self._feed, self._settle_s = feed, settle_s

    def lock_controls(self) -> Frame:
        """Disable every automatic mode, keeping the current values; return the next frame."""
        # All settings are written, since a backend may report defaults instead of current values.
        return self._feed.apply_settings(self._feed.acquire_frame().settings)

    def tune_control(
        self, name: str, measure_level: Callable[[CameraRgb], float], target: float
    ) -> Frame:
        """Bisect control `name` to the highest value with `measure_level` at most `target`."""
        frame = self._feed.acquire_frame()
        if (control := self._feed.controls.get(name)) is None:
            return frame
        low, high = control.lowest, control.highest
        best, tried = low, set[float]()
        while len(tried) < _MAX_ATTEMPTS:
            value, level = frame.settings[name], measure_level(frame.pixels)
            if target - _LEVEL_TOLERANCE <= level <= target:
                return frame
            if level > target:
                high = min(high, value)
            else:
                low = best = value
            midpoint = np.sqrt(low * high) if low > 0 else (low + high) / 2
            requested = _round_to_step(midpoint, control)
            if requested in tried:
                break
            tried.add(requested)
            frame = self._set_control(name, requested, self._settle_s / 3)
            if frame.settings[name] == value != requested:  # the device's range ends before it
                low, high = (low, requested) if requested > value else (requested, high)
        return self._set_control(name, best, self._settle_s / 3)

    def verify_lock(self, name: str) -> ControlLockState:
        """Check that changing the control changes the image, and that restoring it restores it."""
        if (control := self._feed.controls.get(name)) is None:
            return ControlLockState.UNSUPPORTED
        metric, min_change = _METRICS[name]
        frames = [self._feed.acquire_frame()]
        value = frames[0].settings[name]
        try:
            for other in _list_probe_values(name, value, control):
                if self._feed.apply_settings({name: other}).settings[name] != value:
                    break
            time.sleep(self._settle_s)
            frames.append(self._feed.acquire_frame())
        finally:
            frames.append(self._set_control(name, value, self._settle_s))
        images = (convert_to_8_bit(resize_to_fit(frame.pixels, 480)) for frame in frames)
        before, changed, after = map(metric, images)
        change = abs(changed - before)
        locked = change > min_change and abs(after - before) < _MAX_RESIDUAL_FRACTION * change
        return ControlLockState.VERIFIED if locked else ControlLockState.FAILED

    def _set_control(self, name: str, value: float, wait_s: float) -> Frame:
        frame = self._feed.apply_settings({name: value})
        if wait_s:
            time.sleep(wait_s)
            return self._feed.acquire_frame()
        return frame


def _round_to_step(value: float, control: Control) -> float:
    steps = np.floor((value - control.lowest) / control.step)
    return round(float(control.lowest + steps * control.step), 6)


def _list_probe_values(name: str, value: float, control: Control) -> list[float]:
    """Return test values, largest step first; the device's range may exclude some."""
    span = control.highest - control.lowest
    if name == "exposure":
        others = [value / 2, value * 2] if control.lowest > 0 else [value - 1, value + 1]
    else:
        others = [value + sign * span / divisor for divisor in (4, 16, 64) for sign in (-1, 1)]
    return [_round_to_step(other, control) for other in others if other >= control.lowest]
