"""Access to the bundled TOML data in `calibration/` and to a station's JSON files."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from tongue_station.atomic_io import write_atomically
from tongue_station.errors import StationError

BUNDLED_DATA = files("tongue_station_calibration")


class CalibrationError(StationError):
    """A calibration step or file failed; the message is shown to the user."""


@cache
def load_bundled_data(name: str) -> dict[str, Any]:
    """Return the parsed contents of the bundled file `<name>.toml`."""
    return tomllib.loads(BUNDLED_DATA.joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def get_tolerance(section: str, name: str) -> float:
    """Return the limit `name` from a section of `tolerances.toml`."""
    return float(load_bundled_data("tolerances")[section][name])


def write_json(path: Path, document: object) -> None:
    """Write `document` atomically as JSON; NaN and infinity raise `ValueError`."""
    write_atomically(path, json.dumps(document, allow_nan=False).encode())


@contextmanager
def translate_parse_errors(message: str) -> Iterator[None]:
    """Raise `CalibrationError(message)` for any error that a malformed document causes."""
    try:
        yield
    except (
        AttributeError,
        LookupError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise CalibrationError(message) from error
