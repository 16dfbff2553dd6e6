"""Mirror symmetry of the tongue mask, from which tilt and asymmetry are derived."""

from typing import NamedTuple

import cv2
import numpy as np

from tongue_station.imaging.pixels import Mask

_STEP_DEGREES = 1
_RAY_COUNT = 360 // _STEP_DEGREES
_AXES = np.arange(-90, 90, _STEP_DEGREES)


class Symmetry(NamedTuple):
    """The mismatch between a mask and its reflection, for each axis angle."""

    mismatch: np.ndarray
    """Fraction of the area that the reflection does not cover, for each axis through the centroid
    from −90° to 89° relative to vertical.
    """

    @classmethod
    def from_mask(cls, mask: Mask) -> "Symmetry":
        """Measure the symmetry of a non-empty mask."""
        pixels = mask.view(np.uint8)
        moments = cv2.moments(pixels, binaryImage=True)
        centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
        radius = max(mask.shape)
        flags = cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
        rays = cv2.warpPolar(pixels, (radius, _RAY_COUNT), centre, radius, flags)
        sectors = np.count_nonzero(rays, axis=1).astype(np.float32) ** 2
        mirrored = (2 * (90 + _AXES[:, None]) // _STEP_DEGREES - np.arange(_RAY_COUNT)) % _RAY_COUNT
        return cls(np.abs(sectors - sectors[mirrored]).sum(axis=1) / (2 * sectors.sum() + 1e-6))

    def find_min_mismatch(self, max_degrees: float) -> float:
        """Return the smallest mismatch among axes within `max_degrees` of vertical."""
        return float(self.mismatch[np.abs(_AXES) <= max_degrees].min())
