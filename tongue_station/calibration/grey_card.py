"""Illumination uniformity and flat field, measured on a grey card that fills the frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from tongue_station.calibration.data_files import CalibrationError, get_tolerance
from tongue_station.calibration.profile import ColourProfile, Rows, as_rows
from tongue_station.i18n import tr
from tongue_station.imaging.colour import XYZ_FROM_LINEAR
from tongue_station.imaging.pixels import CameraRgb

_COLUMNS, _ROWS = 32, 24
_DEGREE = 4  # fits vignetting and a lamp's hot spot, but not creases or fingerprints
_TEXTURE_PERCENTILE = 88  # the rest may be dust, or a small chart fixed in the frame
_MIN_LEVEL = 0.04  # of full scale
_MAX_GAIN = 4.0


@dataclass(frozen=True, eq=False)
class GreyCard:
    """The smoothed image of a grey card."""

    values: np.ndarray
    """(rows, columns, 3) camera values in 0..1, smoothed, in the cells of a grid over the frame."""

    @classmethod
    def from_frames(cls, frames: Sequence[CameraRgb]) -> Self:
        """Measure the card; raise `CalibrationError` if it is clipped, dark or textured."""
        cells = compute_cell_means(frames, _COLUMNS, _ROWS).mean(axis=0).reshape(-1, 3)
        if np.mean(cells.max(axis=1) >= get_tolerance("chart", "clipped_level") - 0.01) > 0.02:
            raise CalibrationError(tr("The card is too bright. Use a grey card, not white paper."))
        if np.median(cells.max(axis=1)) < _MIN_LEVEL:
            raise CalibrationError(tr("The card is too dark. Check that the lamp is on."))
        levels = np.log(np.maximum(cells, 1e-3))
        smooth, residuals = _fit_surface(levels)
        if np.percentile(residuals, _TEXTURE_PERCENTILE) > get_tolerance("grey_card", "texture"):
            raise CalibrationError(
                tr("This is not a plain card. Fill the whole picture with a clean grey card.")
            )
        return cls(np.exp(smooth).reshape(_ROWS, _COLUMNS, 3))

    @property
    def centre_value(self) -> np.ndarray:
        """(3,) camera values of the central cell."""
        return self.values[_ROWS // 2, _COLUMNS // 2]

    def compute_flat_field(self, profile: ColourProfile) -> tuple[Rows, ...]:
        """Return the (3, rows, columns) gains that equalise each cell with the central one."""
        light = profile.linearise_values(self.values) + 1e-5
        gains = light[_ROWS // 2, _COLUMNS // 2] / light
        return tuple(map(as_rows, np.clip(gains, 1 / _MAX_GAIN, _MAX_GAIN).transpose(2, 0, 1)))

    def compute_brightness(self, profile: ColourProfile) -> np.ndarray:
        """Return (rows, columns) luminance without flat field, relative to its maximum."""
        luminances = compute_luminance(profile, self.values)
        return luminances / luminances.max()


def compute_luminance(profile: ColourProfile, values: np.ndarray) -> np.ndarray:
    """Return the luminance of camera values (..., 3); 1 is a perfect white."""
    return np.maximum(profile.to_linear(values) @ XYZ_FROM_LINEAR[1], 1e-6)


def compute_cell_means(frames: Sequence[CameraRgb], columns: int, rows: int) -> np.ndarray:
    """Return (frames, rows, columns, 3) mean camera values in 0..1."""
    stride = max(1, max(frames[0].shape) // 640)
    images = (frame[::stride, ::stride].astype(np.float32) for frame in frames)
    cells = [cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA) for image in images]
    return np.array(cells, float) / np.iinfo(frames[0].dtype).max


def _fit_surface(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a robust polynomial fit to `levels`, and each cell's residual."""
    x, y = np.meshgrid(np.linspace(-1, 1, _COLUMNS), np.linspace(-1, 1, _ROWS))
    weights = np.ones((len(levels), 1))
    # Low degrees first, so that an object in a corner is rejected before it can be fitted.
    for degree in (0, 0, 2, 2, 2, _DEGREE, _DEGREE, _DEGREE):
        powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)]
        design = np.column_stack([(x**i * y**j).ravel() for i, j in powers])
        smooth = design @ np.linalg.lstsq(design * weights, levels * weights)[0]
        residuals = np.abs(levels - smooth).max(axis=1)
        weights = 1 / (1 + (residuals[:, None] / (3 * np.median(residuals) + 0.005)) ** 2)
    return smooth, residuals
