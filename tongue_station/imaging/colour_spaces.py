"""RGB colour spaces that a file declares without an ICC profile, and conversion to sRGB."""

import struct
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from tongue_station.errors import StationError
from tongue_station.i18n import tr
from tongue_station.imaging.colour import adapt_white_point, decode_srgb, encode_srgb
from tongue_station.imaging.pixels import CameraRgb

_D65 = (0.3127, 0.3290)
_SRGB_CHROMATICITIES = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_P3_PRIMARIES = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
# Code points of ITU-T H.273, which PNG's cICP chunk and the nclx box share. 2 is "unspecified".
_CHROMATICITIES_BY_CODE = {
    **dict.fromkeys((1, 2), _SRGB_CHROMATICITIES),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3_PRIMARIES),
    12: (*_D65, *_P3_PRIMARIES),
}
# The video curves 1, 6, 14 and 15 describe a camera, not a display, and are read as sRGB's.
_GAMMA_BY_CODE = {**dict.fromkeys((1, 2, 6, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0}
_STRIP_ROWS = 256
_AVIF_HEADER_BYTES = 1 << 20


class ColourSpaceError(StationError):
    """A file declares a colour space that has no defined conversion to sRGB."""


@dataclass(frozen=True)
class ColourSpace:
    """An RGB encoding; the default is sRGB."""

    chromaticities: tuple[float, ...] = _SRGB_CHROMATICITIES
    """CIE x, y of white, red, green and blue."""
    gamma: float | None = None
    """The decoding exponent, or None for the sRGB curve."""
    full_range: bool = True
    """False if black is 16 and white is 235 of 255."""

    def convert_to_srgb(self, pixels: CameraRgb) -> CameraRgb:
        """Convert `pixels` at their own bit depth, clipping colours outside the sRGB gamut."""
        if self == ColourSpace():
            return pixels
        maximum = np.iinfo(pixels.dtype).max
        levels = np.linspace(0, 1, maximum + 1, dtype=np.float32)
        if not self.full_range:
            levels = np.clip((levels * 255 - 16) / 219, 0, 1)
        decoded = levels**self.gamma if self.gamma else decode_srgb(levels)
        (source, white), (target, d65) = self._compute_matrix(), ColourSpace()._compute_matrix()
        matrix = np.linalg.solve(target, adapt_white_point(source.T, white, d65).T)
        converted = np.empty_like(pixels)
        for top in range(0, len(pixels), _STRIP_ROWS):
            rows = slice(top, top + _STRIP_ROWS)
            linear = cv2.transform(decoded[pixels[rows]], matrix)
            converted[rows] = np.round(encode_srgb(linear) * maximum)
        return converted

    def _compute_matrix(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (3, 3) matrix from linear RGB to XYZ, and the (3,) XYZ of white."""
        x, y = np.reshape(self.chromaticities, (4, 2)).T
        xyz = np.array([x, y, 1 - x - y])
        white, primaries = xyz[:, 0] / y[0], xyz[:, 1:]
        return primaries * np.linalg.solve(primaries, white), white


_ADOBE_RGB = ColourSpace((*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256)


def read_colour_space(image: Image.Image, path: Path) -> ColourSpace | None:
    """Return the space that `image`, opened from `path`, declares; None if its ICC profile applies.

    The precedence is cICP, ICC, nclx, PNG's sRGB, cHRM and gAMA chunks, then Exif. An untagged
    file is sRGB. Raises `ColourSpaceError` for HDR and unknown code points.
    """
    info = image.info
    if image.format == "PNG" and (cicp := _read_png_chunk(path, b"cICP")):
        primaries, transfer, _, full_range = cicp
        return _parse_code_points(primaries, transfer, full_range=bool(full_range))
    if info.get("icc_profile"):
        return None
    space = ColourSpace()
    if nclx := info.get("nclx_profile"):  # its range flag is applied by the decoder
        space = _parse_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    elif image.format == "AVIF":
        space = _read_avif_space(path)
    elif image.format == "PNG" and "srgb" not in info:
        space = _parse_png_tags(info.get("chromaticity"), info.get("gamma"))
    return _ADOBE_RGB if space == ColourSpace() and _declares_adobe_rgb(image) else space


def _parse_code_points(primaries: int, transfer: int, *, full_range: bool = True) -> ColourSpace:
    if primaries not in _CHROMATICITIES_BY_CODE or transfer not in _GAMMA_BY_CODE:
        raise ColourSpaceError(
            tr(
                "The photo is HDR, or in an unknown colour space (primaries {primaries}, transfer "
                "{transfer}). Save it as sRGB.",
                primaries=primaries,
                transfer=transfer,
            )
        )
    return ColourSpace(_CHROMATICITIES_BY_CODE[primaries], _GAMMA_BY_CODE[transfer], full_range)


def _parse_png_tags(chromaticities: tuple[float, ...] | None, gamma: float | None) -> ColourSpace:
    """Parse cHRM and gAMA; encoders describe sRGB with its chromaticities and a gamma of 1/2.2."""
    exponent = 1 / gamma if gamma else None
    if chromaticities and not np.allclose(chromaticities, _SRGB_CHROMATICITIES, atol=0.001):
        if min(chromaticities[1::2]) <= 0:
            raise ValueError(f"cHRM has a y of 0: {chromaticities}")
        return ColourSpace(chromaticities, exponent)
    return ColourSpace(gamma=exponent if exponent and abs(exponent - 2.2) > 0.05 else None)


def _read_png_chunk(path: Path, name: bytes) -> bytes | None:
    """Return the first bytes of a chunk that precedes the pixels; Pillow discards cICP."""
    with path.open("rb") as file:
        file.seek(8)
        while len(header := file.read(8)) == 8 and header[4:] != b"IDAT":
            length = int.from_bytes(header[:4])
            if header[4:] == name:
                return file.read(min(length, 64))
            file.seek(length + 4, 1)
    return None


def _read_avif_space(path: Path) -> ColourSpace:
    """Read the first nclx box before the media data; Pillow neither applies nor exposes it."""
    with path.open("rb") as file:
        header = file.read(_AVIF_HEADER_BYTES).partition(b"mdat")[0]
    box = header.partition(b"colrnclx")[2][:4]
    return _parse_code_points(*struct.unpack(">HH", box)) if len(box) == 4 else ColourSpace()


def _declares_adobe_rgb(image: Image.Image) -> bool:
    """Detect a DCF option file; an editor that converts one to sRGB may leave its index R03."""
    exif = image.getexif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    code = tags.get(ExifTags.Base.ColorSpace)
    interop = exif.get_ifd(ExifTags.IFD.Interop) if ExifTags.IFD.Interop in tags else {}
    return code == 2 or (code != 1 and interop.get(ExifTags.Interop.InteropIndex) == "R03")
