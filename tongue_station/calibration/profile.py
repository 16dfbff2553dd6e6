"""Colour profiles, which convert a camera's pixels to sRGB under D65."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np

from tongue_station.atomic_io import write_atomically
from tongue_station.calibration import schemas
from tongue_station.calibration.data_files import (
    CalibrationError,
    get_tolerance,
    translate_parse_errors,
)
from tongue_station.i18n import tr, tr_noop
from tongue_station.imaging.colour import decode_srgb, is_monochrome, linear_to_srgb
from tongue_station.imaging.pixels import (
    Box,
    CameraRgb,
    LinearRgb,
    Mask,
    Srgb8,
    convert_to_8_bit,
    crop_image,
    resize_image,
)
from tongue_station.serialisation import deserialise, serialise

type ProfileKind = Literal["chart", "population", "srgb"]
type Rows = tuple[tuple[float, ...], ...]

KIND_NAMES: dict[ProfileKind, str] = {
    "chart": tr_noop("Chart profile"),
    "population": tr_noop("Population profile (approximate colour)"),
    "srgb": tr_noop("Declared sRGB"),
}
GREYSCALE_MESSAGE = tr_noop("The photo is greyscale, so it has no colour findings.")
SCALE_MESSAGE = tr_noop(
    "Sizes are in pixels: the calibration's scale does not fit this photo's size or this tongue."
)
CURVE_LEVELS = np.linspace(0, 1, 256)
_MAX_FILE_BYTES = 2_000_000  # a profile takes under 100 kB
_CHANNEL_TABLE_SIZE = 65536 // 3
_STRIP_PIXELS = 100_000  # a strip's intermediate arrays fit in the CPU cache
_SRGB_TABLE = linear_to_srgb(np.arange(65536) / 65535)


def as_rows(table: np.ndarray) -> Rows:
    """Convert a 2-D array to hashable nested tuples, rounded to 7 significant digits."""
    return tuple(tuple(float(f"{value:.7g}") for value in row) for row in table)


def read_profile_bytes(path: Path) -> bytes:
    """Read a profile file up to its size limit; raise `CalibrationError` if it is unreadable."""
    try:
        with path.open("rb") as file:
            return file.read(_MAX_FILE_BYTES)
    except OSError as error:
        message = tr("The colour profile cannot be opened: {reason}.", reason=error.strerror)
        raise CalibrationError(message) from error


def sample_grid(grid: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate `grid` (rows, columns, 3) bilinearly at x, y `positions` (..., 2) in 0..1."""
    size = np.array(grid.shape[1::-1])
    position = np.clip(positions * size - 0.5, 0, size - 1)
    floor = position.astype(int)
    (left, top), (x, y) = np.moveaxis(floor, -1, 0), np.moveaxis(position - floor, -1, 0)
    right, bottom = np.moveaxis(np.minimum(floor + 1, size - 1), -1, 0)
    x, y = x[..., None], y[..., None]
    upper = grid[top, left] * (1 - x) + grid[top, right] * x
    return upper * (1 - y) + (grid[bottom, left] * (1 - x) + grid[bottom, right] * x) * y


@schemas.PROFILE.register
@dataclass(frozen=True)
class ColourProfile:
    """linear sRGB = matrix · (flat_field(x, y) × curves(mixing · pixel)).

    Profiles compare by value.
    """

    kind: ProfileKind
    curves: Rows
    """(3, 256) linear light, 0..1, for each channel's camera values at `CURVE_LEVELS`."""
    matrix: Rows
    flat_field: tuple[Rows, ...] | None = None
    """(3, rows, columns): each channel's gain in the cells of a grid over the whole frame."""
    mm_per_pixel: float | None = None
    """In the chart's plane, for frames of `frame_size`."""
    mixing: Rows | None = None
    """(3, 3) inverse of the camera's processing after its tone curve, such as saturation."""
    frame_size: tuple[int, int] | None = None
    """Width and height of the chart's photo."""

    def get_scale(self, mask: Mask) -> float | None:
        """Return mm per pixel for the tongue in `mask`, or None if the scale does not apply.

        It does not after a resize or crop, or if it gives the tongue an impossible width.
        """
        if not self.mm_per_pixel or sorted(self.frame_size or ()) != sorted(mask.shape):
            return None
        width_mm = self.mm_per_pixel * Box.from_mask(mask).width
        low, high = (get_tolerance("scale", f"{end}_tongue_width_mm") for end in ("min", "max"))
        return self.mm_per_pixel if low <= width_mm <= high else None

    def correct_frame(self, frame: CameraRgb) -> Srgb8:
        """Convert an uncropped frame of any resolution to 8-bit sRGB."""
        gains = _build_gain_map(self.flat_field, *frame.shape[:2]) if self.flat_field else None
        return self._correct_pixels(frame, gains)

    def correct_region(self, frame: CameraRgb, region: Box, width: int, height: int) -> Srgb8:
        """Crop `region`, resize it, then convert it to sRGB; far cheaper than `correct_frame`."""
        gains = None
        if self.flat_field:
            relative_gains = _normalise_gains(self.flat_field)[0]
            cells = np.divide(relative_gains.shape[1::-1], frame.shape[1::-1])
            step = cells * region[2:] / (width, height)
            to_grid = np.column_stack([np.diag(step), cells * region[:2] + step / 2 - 0.5])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            gains = cv2.warpAffine(
                relative_gains, to_grid, (width, height), None, flags, cv2.BORDER_REPLICATE
            )
        return self._correct_pixels(resize_image(crop_image(frame, region), width, height), gains)

    def _correct_pixels(self, frame: CameraRgb, gains: np.ndarray | None) -> Srgb8:
        if self.kind == "srgb":
            return convert_to_8_bit(frame)
        height, width = frame.shape[:2]
        max_gain = _normalise_gains(self.flat_field)[1] if self.flat_field else 1
        matrix = np.array(self.matrix) * max_gain
        to_index, table = self._lookup_table
        to_index = to_index / [*[np.iinfo(frame.dtype).max] * 3, 1]
        corrected = np.empty(frame.shape, np.uint8)
        step = max(1, _STRIP_PIXELS // width)
        for top in range(0, height, step):
            strip = slice(top, top + step)
            light = cv2.LUT(cv2.transform(frame[strip].astype(np.uint16), to_index), table)
            if gains is not None:
                cv2.multiply(light, gains[strip], dst=light, scale=1 / 65535)
            cv2.LUT(cv2.transform(light, matrix), _SRGB_TABLE, dst=corrected[strip])
        return corrected

    def to_linear(self, values: np.ndarray, positions: np.ndarray | None = None) -> LinearRgb:
        """Convert camera values (..., 3) in 0..1 to unclipped linear sRGB, in floating point.

        `positions` are their x, y as fractions of the frame; if None, the flat field is not
        applied.
        """
        light = self.linearise_values(values)
        if self.flat_field and positions is not None:
            light *= sample_grid(np.dstack(self.flat_field), positions)
        return light @ np.array(self.matrix).T

    def linearise_values(self, values: np.ndarray) -> np.ndarray:
        """Return the linear sensor response, 0..1, for camera values (..., 3)."""
        return self._apply_curves(values @ np.array(self.mixing).T if self.mixing else values)

    def to_json(self) -> str:
        """Serialise the profile in the current file format."""
        return json.dumps(serialise(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Parse a profile; raise `CalibrationError` if it is malformed or of a newer format."""
        with translate_parse_errors(tr("The file is not a colour profile, or it is damaged.")):
            document = json.loads(text)
            if document["format"] > schemas.PROFILE.version:
                raise CalibrationError(tr("The colour profile needs a newer Tongue Station."))
            return deserialise(cls, document)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read a profile file; raise `CalibrationError` if it is unreadable or invalid."""
        return cls.from_json(read_profile_bytes(path))

    def write_file(self, path: Path) -> None:
        """Write the profile to `path` atomically."""
        write_atomically(path, self.to_json().encode())

    def __post_init__(self) -> None:
        curves = np.array(self.curves)
        matrices = np.array([self.matrix, self.mixing or self.matrix])
        gains = np.array(self.flat_field or [[[1]]] * 3)
        if not (
            self.kind in KIND_NAMES
            and curves.shape == (3, len(CURVE_LEVELS))
            and np.all((curves >= 0) & (curves <= 1))
            and matrices.shape == (2, 3, 3)
            and np.isfinite(matrices).all()
            and gains.ndim == len(gains) == 3
            and gains.size
            and np.all((gains > 0) & np.isfinite(gains))
            and (self.mm_per_pixel is None or 0 < self.mm_per_pixel < np.inf)
        ):
            raise ValueError("Invalid kind, curves, matrix, mixing, flat_field or mm_per_pixel")

    def _apply_curves(self, values: np.ndarray) -> np.ndarray:
        channels = [np.interp(values[..., c], CURVE_LEVELS, self.curves[c]) for c in range(3)]
        return np.stack(channels, axis=-1)

    @cached_property
    def _lookup_table(self) -> tuple[np.ndarray, np.ndarray]:
        """An affine map from camera values in 0..1 to indices, and the 16-bit table they index.

        Each channel has a third of the table, which spans the full output range of `mixing`. OpenCV
        applies one table almost twice as fast as three.
        """
        mixing = np.array(self.mixing or np.eye(3))
        lowest, highest = np.minimum(mixing, 0).sum(axis=1), np.maximum(mixing, 0).sum(axis=1)
        scale = (_CHANNEL_TABLE_SIZE - 1) / np.maximum(highest - lowest, 1e-6)
        starts = np.arange(3) * _CHANNEL_TABLE_SIZE - lowest * scale
        light = self._apply_curves(np.linspace(lowest, highest, _CHANNEL_TABLE_SIZE)).T.ravel()
        table = np.round(np.append(light, light[-1]) * 65535).astype(np.uint16)
        return np.column_stack([mixing * scale[:, None], starts]), table


def select_profile(photo: CameraRgb, profile: ColourProfile | None) -> ColourProfile | None:
    """Return `profile`, or None for a greyscale `photo`, which has no colour to correct."""
    return None if profile is None or is_monochrome(photo) else profile


@lru_cache(maxsize=3)  # the preview's size and the photo's
def _build_gain_map(flat_field: tuple[Rows, ...], height: int, width: int) -> np.ndarray:
    return cv2.resize(_normalise_gains(flat_field)[0], (width, height))


@lru_cache(maxsize=3)
def _normalise_gains(flat_field: tuple[Rows, ...]) -> tuple[np.ndarray, float]:
    """Return the gains as 16-bit fractions, whose products cannot overflow, and their maximum."""
    grid = np.dstack(flat_field)
    return np.round(grid / grid.max() * 65535).astype(np.uint16), float(grid.max())


SRGB = ColourProfile(
    "srgb", as_rows(np.tile(decode_srgb(CURVE_LEVELS), (3, 1))), as_rows(np.eye(3))
)
