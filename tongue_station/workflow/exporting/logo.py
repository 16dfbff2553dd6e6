"""Preparation of a clinic's logo for reports."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from tongue_station.imaging.files import read_photo

_MAX_SIZE_PX = 600


def load_logo_png(path: Path) -> bytes:
    """Return the image as a PNG of at most 600 px, with transparency and no metadata."""
    read_photo(path)  # raises ImageError if the file is corrupt, too large or not an image
    with Image.open(path) as image:
        logo = ImageOps.exif_transpose(image).convert("RGBA")
    logo.thumbnail((_MAX_SIZE_PX, _MAX_SIZE_PX))
    logo.info = {}
    png = io.BytesIO()
    logo.save(png, "PNG")
    return png.getvalue()
