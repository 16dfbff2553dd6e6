"""A camera that replays a directory of photos."""

import time
from collections.abc import Mapping
from pathlib import Path

from tongue_station.camera.base import CameraError, CameraInfo, Control, Settings
from tongue_station.i18n import tr
from tongue_station.imaging.files import ImageError, find_photos, read_photo
from tongue_station.imaging.pixels import CameraRgb

_FRAME_INTERVAL_S = 1 / 15


class ReplayCamera:
    """A `Camera` that repeats one photo until `advance_photo`, wrapping after the last."""

    queued_frames = 0

    def __init__(self, photo_directory: Path) -> None:
        resolved = photo_directory.resolve()
        self.info = CameraInfo(f"replay:{resolved}", resolved.name, still=True)
        self._directory = photo_directory
        self._photos: list[Path] = []
        self._index = 0
        self._cached: tuple[Path, CameraRgb] | None = None

    def advance_photo(self) -> None:
        """Switch to the next photo; may be called from any thread."""
        self._index += 1

    def open(self) -> None:
        """List the directory's photos; raise `CameraError` if there are none."""
        self._photos = find_photos([self._directory]) if self._directory.is_dir() else []
        if not self._photos:
            raise CameraError(tr("There are no photos in {directory}.", directory=self._directory))

    def close(self) -> None:
        """Drop the cached photo."""
        self._cached = None

    def read(self) -> CameraRgb:
        """Return the current photo after one frame interval."""
        time.sleep(_FRAME_INTERVAL_S)
        path = self._photos[self._index % len(self._photos)]
        if self._cached is None or self._cached[0] != path:
            try:
                self._cached = path, read_photo(path)
            except ImageError as error:
                raise CameraError(f"{path.name}: {error}") from error
        return self._cached[1]

    def controls(self) -> Mapping[str, Control]:
        """Return no controls."""
        return {}

    def sizes(self) -> list[tuple[int, int]]:
        """Return no sizes."""
        return []

    def settings(self) -> Settings:
        """Return no settings."""
        return {}

    def configure(self, settings: Settings) -> None:
        """Ignore `settings`; stored photos have none."""
