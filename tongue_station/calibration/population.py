"""An approximate colour profile estimated from a camera's tongue photos, without a chart."""

from dataclasses import replace

import numpy as np

from tongue_station.calibration.data_files import CalibrationError, load_bundled_data
from tongue_station.calibration.profile import SRGB, ColourProfile, as_rows
from tongue_station.i18n import tr
from tongue_station.imaging.colour import decode_srgb, lab_to_linear
from tongue_station.imaging.pixels import CameraRgb, Mask

MIN_PHOTO_COUNT = 30
REFERENCE_TONGUE_LAB = tuple(load_bundled_data("reference_tongue")["lab"])
_MIN_LINEAR_LEVEL = 0.002  # about 6 of 255: a gain would only amplify quantisation error


def compute_median_colour(photo: CameraRgb, mask: Mask) -> np.ndarray:
    """Return the (3,) median camera value inside `mask`, in 0..1."""
    return np.median(photo[::2, ::2][mask[::2, ::2]], axis=0) / np.iinfo(photo.dtype).max


def fit_population(tongue_colours: np.ndarray) -> ColourProfile:
    """Fit per-channel linear gains that map the median tongue colour to the reference.

    `tongue_colours` is (N, 3): each photo's median camera value on the tongue, in 0..1.
    """
    if len(tongue_colours) < MIN_PHOTO_COUNT:
        raise CalibrationError(
            tr(
                "A population profile needs at least {fewest} photos with a tongue; "
                "there are {count}.",
                fewest=MIN_PHOTO_COUNT,
                count=len(tongue_colours),
            )
        )
    median = decode_srgb(np.median(tongue_colours, axis=0))
    if not np.all(median >= _MIN_LINEAR_LEVEL):
        raise CalibrationError(tr("The photos are too dark to make a profile from."))
    gains = lab_to_linear(REFERENCE_TONGUE_LAB) / median
    return replace(SRGB, kind="population", matrix=as_rows(np.diag(gains)))
