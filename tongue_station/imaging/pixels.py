"""Pixel array types, boxes, cropping and resizing. Channel order is always RGB."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type CameraRgb = np.ndarray
"""(H, W, 3) full-scale uint8 or uint16 from a camera or file, in an unknown colour space."""
type Srgb8 = np.ndarray
"""(..., 3) uint8 sRGB."""
type LinearRgb = np.ndarray
"""(..., 3) float32 linear RGB with sRGB primaries; 1 is a perfect white reflector."""
type Lab = np.ndarray
"""(..., 3) float32 CIE L*a*b* under D65."""
type Mask = NDArray[np.bool_]
"""(H, W), true on the tongue."""


def convert_to_8_bit(frame: CameraRgb) -> CameraRgb:
    """Scale a uint16 frame to uint8; return a uint8 frame unchanged."""
    return frame if frame.dtype == np.uint8 else cv2.convertScaleAbs(frame, alpha=1 / 257)


class Box(NamedTuple):
    """A rectangle in pixels, which may extend beyond the frame."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def from_mask(cls, mask: Mask) -> "Box":
        """Return the bounding box of the true pixels of `mask`."""
        return cls(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))

    def expand_by(self, fraction: float) -> "Box":
        """Return this box with `fraction` of its size added on every side."""
        dx, dy = round(self.width * fraction), round(self.height * fraction)
        return Box(self.x - dx, self.y - dy, self.width + 2 * dx, self.height + 2 * dy)

    def clip_to(self, shape: tuple[int, ...]) -> "Box":
        """Return the intersection of this box with an array of `shape`."""
        x, y = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, shape[1]), min(self.y + self.height, shape[0])
        return Box(x, y, right - x, bottom - y)

    def measure_shift(self, other: "Box") -> float:
        """Return the largest displacement of any side, as a fraction of the size of `other`."""
        offsets = np.subtract(other, self)
        offsets[2:] += offsets[:2]
        return float(np.abs(offsets / np.tile(other[2:], 2)).max())

    def relative_to(self, other: "Box") -> "Box":
        """Return this box in coordinates whose origin is the top left corner of `other`."""
        return self._replace(x=self.x - other.x, y=self.y - other.y)

    @property
    def slices(self) -> tuple[slice, slice]:
        """The row and column slices that select this box from an array."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


def crop_image(image: np.ndarray, box: Box, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """Return the pixels in `box`, padded beyond the image by the OpenCV mode `border`."""
    clipped = box.clip_to(image.shape)
    if clipped == box:
        return image[box.slices]
    left, top, width, height = clipped.relative_to(box)
    bottom, right = box.height - top - height, box.width - left - width
    return cv2.copyMakeBorder(image[clipped.slices], top, bottom, left, right, border)


def resize_image(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize by averaging up to 8 × 8 samples per pixel, in time independent of input size."""
    ratio = max(image.shape[1] / width, image.shape[0] / height)
    for factor in (4, 2):
        if ratio > factor:
            image = cv2.resize(image, (factor * width, factor * height))
    return cv2.resize(image, (width, height))


def rotate_image(image: np.ndarray, quarter_turns: int) -> np.ndarray:
    """Return `image` rotated anticlockwise, as a contiguous copy unless `quarter_turns` is 0."""
    return np.rot90(image, quarter_turns).copy() if quarter_turns else image


def compute_fitted_size(width: int, height: int, side: int) -> tuple[int, int]:
    """Return (width, height) scaled so that the longer side equals `side`."""
    scale = side / max(height, width)
    return max(1, round(width * scale)), max(1, round(height * scale))


def resize_to_fit(image: np.ndarray, side: int) -> np.ndarray:
    """Resize `image` so that its longer side equals `side`, preserving the aspect ratio."""
    return resize_image(image, *compute_fitted_size(image.shape[1], image.shape[0], side))


def letterbox_image(image: np.ndarray, side: int) -> np.ndarray:
    """Resize `image` to fit a black square of `side` pixels, and centre it there."""
    fitted = resize_to_fit(image, side)
    height, width = fitted.shape[:2]
    top, left = (side - height) // 2, (side - width) // 2
    square = np.zeros((side, side, *image.shape[2:]), image.dtype)
    square[top : top + height, left : left + width] = fitted
    return square
