"""Conversion between masks and contours."""

import cv2
import numpy as np

from tongue_station.imaging.pixels import Mask

type Contour = np.ndarray
"""(N, 2) int32: x, y of every pixel on a region's boundary, in order."""


def find_largest_contour(mask: Mask) -> Contour | None:
    """Return the outer contour of the largest region, or None if `mask` is empty."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea)[:, 0] if contours else None


def fill_contour(contour: Contour, shape: tuple[int, ...]) -> Mask:
    """Return a mask of size `shape[:2]` that is true on and inside `contour`."""
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(mask, [contour], 1)
    return mask.view(np.bool_)
