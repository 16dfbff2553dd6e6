"""The options of commands that read a table: its encoding, sheets and columns."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tongue_station.cli.options import add_encoding_option
from tongue_station.errors import StationError
from tongue_station.i18n import tr

if TYPE_CHECKING:
    from tongue_station.workflow.importing.table_reader import ColumnChoices


def add_table_options(parser: ArgumentParser) -> None:
    """Add `--encoding`, `--sheet` and `--column`."""
    add_encoding_option(parser)
    parser.add_argument(
        "--sheet", action="append", metavar="NAME", help="read this sheet; may be repeated"
    )
    parser.add_argument(
        "--column",
        action="append",
        type=_parse_column_choice,
        default=[],
        metavar="KEY=COLUMN",
        help="read KEY from the column with this heading or letter, or from none if COLUMN is "
        "empty; may be repeated",
    )


def get_column_choices(args: Namespace) -> ColumnChoices:
    """Return the choices made with `--sheet` and `--column`."""
    from tongue_station.workflow.importing.table_reader import ColumnChoices

    return ColumnChoices(args.sheet, args.column)


@contextmanager
def explain_mapping_errors() -> Iterator[None]:
    """Append to a `MappingError` the options that resolve it."""
    from tongue_station.workflow.importing.table_reader import MappingError

    try:
        yield
    except MappingError as error:
        hint = tr(
            "Use --column KEY=HEADING, --column KEY=LETTER, --column KEY= for no column, or "
            "--sheet NAME."
        )
        raise StationError(f"{error}\n{hint}") from error


def _parse_column_choice(text: str) -> tuple[str, str]:
    key, separator, column = text.partition("=")
    if not separator:
        raise ArgumentTypeError(f"expected KEY=COLUMN, got {text!r}")
    return key.strip(), column.strip()
