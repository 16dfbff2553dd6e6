import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageCms

from tongue_station.imaging.files import (
    ImageError,
    count_pages,
    decode_png,
    encode_png,
    find_photos,
    read_photo,
)

QUADRANTS = np.array([[[200, 90, 100], [40, 160, 60]], [[30, 60, 190], [128, 128, 128]]], np.uint8)
IMAGE = QUADRANTS.repeat(32, axis=0).repeat(48, axis=1)
SAMPLES = Path(__file__).parent / "samples"


def sample_quadrants(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 4 :: height // 2, width // 4 :: width // 2].astype(int)


def write_16_bits(path, pixels):
    order = [2, 1, 0, 3][: pixels.shape[2]]
    path.write_bytes(cv2.imencode(path.suffix, pixels[..., order])[1].tobytes())


def create_display_p3_profile():
    """Return the sRGB ICC profile with the D50-adapted primaries of Display P3."""
    icc = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", icc, icc.index(tag) + 4)
        struct.pack_into(">3i", icc, offset + 8, *(round(65536 * value) for value in xyz))
    return bytes(icc)


@pytest.mark.parametrize(
    "name", ["舌头 1.jpg", "a.JPEG", "舌.png", "a.bmp", "a.tiff", "a.webp", "a.jfif", "a.avif"]
)
def test_each_format_decodes_to_same_colours(tmp_path, name):
    Image.fromarray(IMAGE).save(tmp_path / name, lossless=True)
    assert find_photos([tmp_path]) == [tmp_path / name]
    assert np.abs(sample_quadrants(read_photo(tmp_path / name)) - QUADRANTS).max() <= 2


def test_heic_decodes_to_same_colours():
    assert np.abs(sample_quadrants(read_photo(SAMPLES / "quarters.heic")) - QUADRANTS).max() <= 4


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_16_bit_depth_is_preserved(tmp_path, suffix):
    pixels = IMAGE.astype(np.uint16) * 256 + 77
    write_16_bits(tmp_path / f"深{suffix}", pixels)
    assert np.array_equal(read_photo(tmp_path / f"深{suffix}"), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_transparent_pixels_become_black(tmp_path, dtype):
    maximum = np.iinfo(dtype).max
    colours = IMAGE.astype(dtype) * (maximum // 255)
    rgba = np.dstack([colours, np.full(IMAGE.shape[:2], maximum, dtype)])
    rgba[:32, :, 3] = 0
    write_16_bits(tmp_path / "a.png", rgba)
    photo = read_photo(tmp_path / "a.png")
    assert not photo[:32].any()
    assert np.array_equal(photo[32:], colours[32:])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff"])
@pytest.mark.parametrize(("orientation", "rotations"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied(tmp_path, suffix, orientation, rotations):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(IMAGE, rotations)).save(tmp_path / f"a{suffix}", exif=exif)
    photo = read_photo(tmp_path / f"a{suffix}")
    assert photo.shape == IMAGE.shape
    assert np.abs(sample_quadrants(photo) - QUADRANTS).max() <= 4


def test_wide_gamut_photo_is_converted_to_srgb(tmp_path):
    # CSS Color 4 gives sRGB red as color(display-p3 0.9175 0.2003 0.1386).
    Image.new("RGB", (8, 8), (234, 51, 35)).save(
        tmp_path / "a.png", icc_profile=create_display_p3_profile()
    )
    assert np.abs(read_photo(tmp_path / "a.png")[0, 0].astype(int) - (255, 0, 0)).max() <= 3


def encode_noise(image_format):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), image_format)
    return file.getvalue()


def create_oversized_png():
    """Return a PNG whose header declares 110 megapixels; decoding it raises a different error."""
    header = b"IHDR" + struct.pack(">IIBBBBB", 11000, 10000, 8, 2, 0, 0, 0)
    return (
        encode_noise("PNG")[:12]
        + header
        + struct.pack(">I", zlib.crc32(header))
        + encode_noise("PNG")[33:]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"patient_id,name\n", "not a JPEG"),
        (encode_noise("JPEG")[:900], "damaged or incomplete"),
        (encode_noise("PNG")[:4000], "damaged or incomplete"),
        (encode_noise("BMP")[:4000], "damaged or incomplete"),
        (create_oversized_png(), "larger than 100 megapixels"),
    ],
    ids=["empty", "text", "jpeg", "png", "bmp", "huge"],
)
def test_invalid_file_error_states_cause(tmp_path, content, message):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=message):
        read_photo(tmp_path / "a.jpg")


@given(arrays(np.uint8, (5, 7, 3)) | arrays(np.uint16, (5, 7, 3)) | arrays(bool, (5, 7)))
def test_png_round_trip_is_lossless(pixels):
    decoded = decode_png(encode_png(pixels))
    assert decoded.dtype == pixels.dtype
    assert np.array_equal(decoded, pixels)


def test_tiff_pages_are_read_by_index_and_never_dropped(tmp_path):
    pages = [Image.fromarray(pixels) for pixels in (IMAGE, IMAGE[::-1])]
    pages[0].save(path := tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    assert count_pages(path) == 2
    assert np.array_equal(read_photo(path, 0), IMAGE)
    assert np.array_equal(read_photo(path, 1), IMAGE[::-1])
    with pytest.raises(ImageError, match="2 pages"):
        read_photo(path)


def test_16_bit_tiff_page_keeps_its_depth(tmp_path):
    pages = [IMAGE.astype(np.uint16) * 256 + offset for offset in (1, 2)]
    data = cv2.imencodemulti(".tif", [page[..., ::-1] for page in pages])[1]
    (tmp_path / "a.tif").write_bytes(data.tobytes())
    assert np.array_equal(read_photo(tmp_path / "a.tif", 1), pages[1])


def test_tiff_thumbnail_is_not_a_page(tmp_path):
    thumbnail = Image.fromarray(IMAGE[::8, ::8])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(IMAGE).save(tmp_path / "a.tif", save_all=True, append_images=[thumbnail])
    assert np.array_equal(read_photo(tmp_path / "a.tif"), IMAGE)
