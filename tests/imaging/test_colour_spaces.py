import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from tongue_station.imaging.files import ImageError, read_photo
from tongue_station.training.spectra import colour

TONGUE = np.array([190, 105, 112])


def encode_tongue(space):
    """Return an image of the sRGB colour `TONGUE` in `space`, converted by colour-science."""
    values = colour.RGB_to_RGB(
        TONGUE / 255, "sRGB", space, "Bradford", apply_cctf_decoding=True, apply_cctf_encoding=True
    )
    return Image.new("RGB", (16, 16), tuple(np.round(values * 255).astype(int).tolist()))


def save_png(image, path, chunks, **options):
    info = PngImagePlugin.PngInfo()
    for name, data in chunks.items():
        info.add(name.encode(), data)
    image.save(path, pnginfo=info, **options)
    return path


def measure_error(path):
    return np.abs(read_photo(path)[8, 8] - TONGUE).max()


@pytest.mark.parametrize(
    ("code", "index", "space"),
    [
        (0xFFFF, "R03", "Adobe RGB (1998)"),
        (2, "R98", "Adobe RGB (1998)"),
        (1, "R03", "sRGB"),
        (0xFFFF, "R98", "sRGB"),
    ],
)
def test_exif_declares_adobe_rgb(tmp_path, code, index, space):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: code, ExifTags.IFD.Interop: {1: index}}
    encode_tongue(space).save(tmp_path / "a.jpg", exif=exif, quality=100)
    assert measure_error(tmp_path / "a.jpg") <= 2


def test_cicp_declares_display_p3_and_overrides_icc(tmp_path):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image, chunks = encode_tongue("Display P3"), {"cICP": bytes([12, 13, 0, 1])}
    assert measure_error(save_png(image, tmp_path / "a.png", chunks, icc_profile=icc)) <= 1


@pytest.mark.parametrize(
    ("space", "green"), [("Adobe RGB (1998)", (21000, 71000)), ("sRGB", (30000, 60000))]
)
def test_chrm_and_gama_declare_colour_space(tmp_path, space, green):
    chromaticities = struct.pack(">8I", 31270, 32900, 64000, 33000, *green, 15000, 6000)
    chunks = {"cHRM": chromaticities, "gAMA": struct.pack(">I", 45455)}
    assert measure_error(save_png(encode_tongue(space), tmp_path / "a.png", chunks)) <= 1


def declare_display_p3(path):
    data = bytearray(path.read_bytes())
    struct.pack_into(">HH", data, data.index(b"colrnclx") + 8, 12, 13)
    path.write_bytes(data)


def test_avif_nclx_declares_display_p3(tmp_path):
    encode_tongue("Display P3").save(tmp_path / "a.avif", quality=100)
    declare_display_p3(tmp_path / "a.avif")
    assert measure_error(tmp_path / "a.avif") <= 2


def test_heic_nclx_declares_display_p3(tmp_path):
    sample = Path(__file__).parent / "samples" / "quarters.heic"
    (tmp_path / "a.heic").write_bytes(sample.read_bytes())
    declare_display_p3(tmp_path / "a.heic")
    expected = 255 * colour.RGB_to_RGB(
        read_photo(sample)[8, 8] / 255,
        "Display P3",
        "sRGB",
        apply_cctf_decoding=True,
        apply_cctf_encoding=True,
    )
    assert read_photo(tmp_path / "a.heic")[8, 8] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_photo_is_refused(tmp_path, transfer):
    path = save_png(encode_tongue("sRGB"), tmp_path / "a.png", {"cICP": bytes([9, transfer, 0, 1])})
    with pytest.raises(ImageError, match="HDR"):
        read_photo(path)
