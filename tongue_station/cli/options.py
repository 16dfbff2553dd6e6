"""Options shared by several commands."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tongue_station.calibration.profile import ColourProfile


def add_colour_options(parser: ArgumentParser) -> None:
    """Add the mutually exclusive `--profile` and `--srgb` options."""
    colour = parser.add_mutually_exclusive_group()
    colour.add_argument(
        "--profile", type=Path, metavar="FILE", help="the colour profile of the photos' camera"
    )
    colour.add_argument("--srgb", action="store_true", help="the photos are already accurate sRGB")


def load_selected_profile(args: Namespace) -> ColourProfile | None:
    """Return the profile selected by `--profile` or `--srgb`, or None."""
    from tongue_station.calibration.profile import SRGB, ColourProfile

    return ColourProfile.from_file(args.profile) if args.profile else SRGB if args.srgb else None


def add_device_option(parser: ArgumentParser) -> None:
    """Add `--device`, which selects CPU or CUDA."""
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: cuda if available")


def add_encoding_option(parser: ArgumentParser) -> None:
    """Add `--encoding`, for CSV input."""
    parser.add_argument("--encoding", default="utf-8", help="CSV encoding, such as gb18030")
