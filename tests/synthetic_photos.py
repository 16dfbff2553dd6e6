"""Synthetic face photos with known tongue colour and mask."""

from functools import cache

from tongue_station.camera.synthetic_face import SyntheticFace, render_face
from tongue_station.imaging.colour import linear_to_srgb


@cache
def render_photo_and_mask(size=(640, 480), **face_options):
    """Return a cached, read-only sRGB photo of `size` (width, height) and its tongue mask."""
    reflectance, mask = render_face(*size, SyntheticFace(**face_options))
    photo = linear_to_srgb(reflectance)
    photo.flags.writeable = mask.flags.writeable = False
    return photo, mask


def render_photo(size=(640, 480), **face_options):
    """Return the photo of `render_photo_and_mask`."""
    return render_photo_and_mask(size, **face_options)[0]
