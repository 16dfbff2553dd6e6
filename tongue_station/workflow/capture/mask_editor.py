"""Manual correction of a tongue mask, with undo."""

import cv2
import numpy as np

from tongue_station.analysis.geometry import Point
from tongue_station.imaging.contours import fill_contour, find_largest_contour
from tongue_station.imaging.pixels import Box, Mask

_DRAG_SIGMA = 0.14
"""Sigma of the Gaussian weight of a drag, as a fraction of the tongue's size."""
_MIN_AREA_FRACTION = 0.1
"""An edit that leaves less than this fraction of the area is ignored as accidental."""


class MaskEditor:
    """Edits a mask that is always one region without holes. Points are in frame pixels."""

    def __init__(self, mask: Mask) -> None:
        outline = find_largest_contour(mask)
        assert outline is not None
        self._shape = mask.shape
        self._history = [outline]
        self.outline = outline
        """Includes the edit in progress; `commit_edit` adds it to the undo history."""
        self.size = max(Box.from_mask(mask)[2:])
        self._painted: Mask | None = None
        self._min_area = _MIN_AREA_FRACTION * cv2.contourArea(outline)

    @property
    def can_undo(self) -> bool:
        """Whether there is a committed edit to undo."""
        return len(self._history) > 1

    def to_mask(self) -> Mask:
        """Return the current outline as a filled mask of the frame's shape."""
        return fill_contour(self.outline, self._shape)

    def paint_stroke(self, start: Point, end: Point, radius: float, *, add: bool) -> None:
        """Add or erase a line of `radius` pixels from `start` to `end`."""
        if self._painted is None:
            self._painted = self.to_mask()
        ends = [(round(x), round(y)) for x, y in (start, end)]
        thickness = max(1, round(2 * radius))
        cv2.line(self._painted.view(np.uint8), ends[0], ends[1], int(add), thickness)
        self._apply_if_valid(self._painted)

    def drag_outline(self, start: Point, end: Point) -> None:
        """Move the part of the outline nearest to `start` by the offset from `start` to `end`."""
        points = self._history[-1].astype(np.float64)
        nearest = points[np.linalg.norm(points - start, axis=1).argmin()]
        offset = np.subtract(end, start)
        sigma = max(_DRAG_SIGMA * self.size, float(np.linalg.norm(offset)) / 2)
        weights = np.exp(-np.square(points - nearest).sum(axis=1) / (2 * sigma**2))
        contour = np.round(points + weights[:, None] * offset).astype(np.int32)
        self._apply_if_valid(fill_contour(contour, self._shape))

    def commit_edit(self) -> bool:
        """End the current stroke or drag, and return whether it changed the outline."""
        self._painted = None
        changed = not np.array_equal(self.outline, self._history[-1])
        if changed:
            self._history.append(self.outline)
        return changed

    def undo_edit(self) -> None:
        """Revert the last committed edit and discard any edit in progress."""
        if self.can_undo:
            self._history.pop()
        self.outline, self._painted = self._history[-1], None

    def _apply_if_valid(self, mask: Mask) -> None:
        outline = find_largest_contour(mask)
        if outline is not None and cv2.contourArea(outline) >= self._min_area:
            self.outline = outline
