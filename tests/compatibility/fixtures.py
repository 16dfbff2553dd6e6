"""Access to the files that the first release wrote, and comparison with recorded values."""

import json
import shutil
from pathlib import Path

import pytest

from tests.synthetic_photos import render_photo_and_mask
from tongue_station.imaging.files import encode_png

FIXTURE_DIRECTORY = Path(__file__).parent / "format_1"
USER_NAME, PASSWORD = "admin", "test password"


def read_fixture_json(file_name):
    """Parse the JSON file `file_name` in `FIXTURE_DIRECTORY`."""
    return json.loads((FIXTURE_DIRECTORY / file_name).read_bytes())


def assert_compatible(actual, expected, *, compare_values=True, path="$"):
    """Assert that `actual` has each key of `expected` with the same type. Extra keys are allowed.

    With `compare_values`, values and list lengths must also match, floats within 1%.
    `path` locates the value in failure messages.
    """
    if expected is None and not compare_values:
        return
    assert type(actual) is type(expected), f"{path}: {actual!r} != {expected!r}"
    if isinstance(expected, dict):
        assert not expected.keys() - actual.keys(), f"{path}: missing keys"
        children = [(key, actual[key], value) for key, value in expected.items()]
    elif isinstance(expected, list):
        assert not compare_values or len(actual) == len(expected), f"{path}: wrong length"
        children = zip(range(len(expected)), actual, expected, strict=False)
    else:
        if isinstance(expected, float):
            expected = pytest.approx(expected, rel=0.01)
        assert not compare_values or actual == expected, f"{path}: {actual!r} != {expected!r}"
        return
    for key, actual_child, expected_child in children:
        assert_compatible(
            actual_child, expected_child, compare_values=compare_values, path=f"{path}.{key}"
        )


def assert_command_output(command_name, lines):
    """Compare the first and, if it is recorded, the last of `lines` with `commands.json`."""
    command = read_fixture_json("commands.json")[command_name]
    for actual, expected in zip((lines[0], lines[-1]), command["lines"], strict=False):
        assert_compatible(actual, expected, compare_values=False)
        stable_keys = expected.keys() & (command["stable_keys"] or expected)
        assert_compatible(actual, {key: expected[key] for key in stable_keys})


def write_command_inputs(directory):
    """Create in `directory` the simulated photos and the tables that `commands.json` names."""
    shutil.copytree(FIXTURE_DIRECTORY, directory, dirs_exist_ok=True)
    shutil.unpack_archive(FIXTURE_DIRECTORY / "backup.zip", directory / "backup")
    header, row = (directory / "patients.csv").read_text().splitlines()
    # The changelog's upgrade step for a photo without an EXIF time.
    (directory / "patients.csv").write_text(f"{header},visit_date\n{row},2020-01-02\n")
    images = {}
    for seed in range(7):
        for label, body_lab in {"pale": (61, 15, 6), "light_red": (51, 22.5, 8.6)}.items():
            photo, mask = render_photo_and_mask((240, 180), body_lab=body_lab, seed=seed)
            images[f"classes/{label}/{label}{seed}.png"] = photo
            images[f"classes/masks/{label}{seed}.png"] = mask
    images |= {f"population/{index}.png": photo for index in range(30)}
    for dataset_name in ("biohit", "chinrest"):
        for index in range(8):
            images[f"datasets/{dataset_name}/images/{index}.png"] = photo
            images[f"datasets/{dataset_name}/masks/{index}.png"] = mask
    for file_name, pixels in images.items():
        (directory / file_name).parent.mkdir(parents=True, exist_ok=True)
        (directory / file_name).write_bytes(encode_png(pixels))
