"""Decoding of CSV and XLSX files into sheets of cells, independent of what the columns mean."""

import csv
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tongue_station.errors import StationError
from tongue_station.i18n import tr

MAX_MEGABYTES = 50
MAX_ROWS = 200_000
HEADER_SEARCH_ROWS = 50
MAX_COLUMNS = 256
_MAX_UNCOMPRESSED_BYTES = 10 * MAX_MEGABYTES * 1_000_000
_SEPARATORS = ",;\t|，"
_MAX_YEAR = 2200
_EAST_ASIAN_DATE_FORMAT_IDS = {*range(27, 32), 36, *range(50, 55), 57, 58}
"""Built-in formats such as yyyy年m月d日, which openpyxl does not recognise as dates."""
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_INNER_ESCAPE = re.compile(r"""(?<=[;\t\r\n])'(?=[\s"']*[=+\-@＝＋－＠])""")
"""The apostrophe that `escape_csv_formula` inserts after a delimiter inside a cell."""
_FORMAT_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|.', re.IGNORECASE)


class TableError(StationError):
    """A table cannot be read, or one of its rows is invalid."""


class TypedCell(NamedTuple):
    """A workbook cell that holds a number or a date."""

    text: str
    """The plain number, or the date in ISO 8601 form."""
    value: float | date
    number_format: str


class Line(NamedTuple):
    """A non-empty row of a sheet."""

    number: int
    """1-based."""
    cells: list[str]
    typed_cells: dict[int, TypedCell]
    """By column index; empty in a CSV file."""


@dataclass(frozen=True)
class Sheet:
    """A worksheet, or a CSV file with an empty `name`."""

    name: str
    lines: list[Line]
    is_hidden: bool = False


def read_sheets(
    path: Path, encoding: str, score_header: Callable[[list[str]], tuple[int, ...]]
) -> list[Sheet]:
    """Read the non-empty sheets of a workbook or a delimited text file.

    The separator of a text file is the one that gives a leading row the highest `score_header`.
    Raises `TableError` if the file is unreadable or too large.
    """
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            raise make_size_error()
        data = path.read_bytes()
    except OSError as error:
        raise TableError(
            tr("The file cannot be opened: {reason}.", reason=error.strerror)
        ) from error
    if path.suffix.lower() in (".xls", ".ods", ".et", ".numbers"):
        raise TableError(tr("Save the list as XLSX or CSV first."))
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        sheets = _parse_workbook(data)
    else:
        sheets = [_parse_text(data, encoding, score_header)]
    return [sheet for sheet in sheets if sheet.lines]


def format_identifier(cell: TypedCell) -> str | None:
    """Return a whole number as its format displays it: 77 formatted "P"0000 is P0077.

    Returns None for a date, a fraction, or a format with more than digits and literal text.
    """
    if isinstance(cell.value, date) or not cell.text.isdigit():
        return None
    parts: list[str | None] = []  # None is a digit placeholder
    zero_count = 0
    for token in _FORMAT_TOKEN.findall(cell.number_format):
        if token == ";":
            break
        if token.lower() in ("0", "#", "?", "@", "general"):
            parts.append(None)
            zero_count += token == "0" or zero_count > 0
        elif token[0] in '"\\':
            parts.append(token[1:].removesuffix('"'))
        elif token in ".,%Ee" or re.match(r"\[[<>=]|\[DBNum|\[\$[^-]", token):
            # Decimals, grouping and exponents are default formats, not part of an identifier.
            is_default = re.fullmatch(r"[#0,.E+_ )]+", cell.number_format.split(";")[0])
            return cell.text if is_default else None
        elif token[0] not in "_*[":
            parts.append(token)
    if None not in parts:
        return None
    digits, first_index = list(cell.text.zfill(zero_count)), parts.index(None)
    for index in reversed(range(first_index + 1, len(parts))):
        if parts[index] is None:
            parts[index] = digits.pop() if digits else ""
    parts[first_index] = "".join(digits)
    return "".join(part or "" for part in parts).strip()


def make_size_error() -> TableError:
    """Return the error for a file that exceeds `MAX_ROWS` or `MAX_MEGABYTES`."""
    return TableError(
        tr(
            "A list may have {rows} rows and {megabytes} MB at most. Split it.",
            rows=MAX_ROWS,
            megabytes=MAX_MEGABYTES,
        )
    )


def _collect_lines(lines: Iterable[Line]) -> list[Line]:
    limit = MAX_ROWS + HEADER_SEARCH_ROWS
    collected = list(islice((line for line in lines if any(line.cells)), limit + 1))
    if len(collected) > limit:
        raise make_size_error()
    return collected


def _parse_text(
    data: bytes, encoding: str, score_header: Callable[[list[str]], tuple[int, ...]]
) -> Sheet:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise TableError(
            tr(
                "The file is not {encoding} text. Choose its encoding: Chinese Excel saves CSV as "
                "GB18030, and Unicode text as UTF-16.",
                encoding=encoding,
            )
        ) from error

    def score_separator(separator: str) -> tuple[int, ...]:
        lines = islice(_iter_csv_lines(text[:100_000], separator, strict=False), HEADER_SEARCH_ROWS)
        return max((score_header(line.cells) for line in lines), default=())

    separator = max(_SEPARATORS, key=score_separator)
    return Sheet("", _collect_lines(_iter_csv_lines(text, separator, strict=True)))


def _iter_csv_lines(text: str, separator: str, *, strict: bool) -> Iterator[Line]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield Line(number, [_unescape_cell(cell) for cell in cells], {})
            number = reader.line_num + 1
    except csv.Error as error:
        raise TableError(tr("Line {line} has a stray quotation mark.", line=number)) from error


def _unescape_cell(cell: str) -> str:
    """Remove the escapes in ="007", '007 and '=1+1, which keep text unchanged in a spreadsheet.

    An apostrophe before a letter is part of the text, as in 't Hooft.
    """
    cell = cell.strip()
    if not cell.startswith("=") and "'" not in cell:
        return cell
    cell = _INNER_ESCAPE.sub("", cell)
    match = re.fullmatch(r"=\"([^\"]*)\"|'([\W\d].*)", cell, re.DOTALL)
    return (match[1] or match[2] or "").strip() if match else cell


def _parse_workbook(data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNCOMPRESSED_BYTES:
                raise make_size_error()
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [
                Sheet(s.title, _collect_lines(_iter_sheet_lines(s)), s.sheet_state != "visible")
                for s in book.worksheets
            ]
    except TableError:
        raise
    except Exception as error:  # openpyxl raises whatever its parsers do
        raise TableError(tr("The workbook is damaged, or protected by a password.")) from error


def _iter_sheet_lines(sheet: Any) -> Iterator[Line]:
    """Yield each row, repeating a vertically merged cell's value in every row that it spans."""
    merges = _read_vertical_merges(sheet)
    active_merges: dict[int, tuple[int, str | TypedCell]] = {}
    sheet.reset_dimensions()  # some programs declare a size of one cell
    for number, row in enumerate(sheet.iter_rows(), 1):
        values = {
            index: _convert_cell(cell, sheet.parent.epoch)
            for index, cell in enumerate(row[:MAX_COLUMNS])
            if cell.value is not None
        }
        for index, last_number in merges.get(number, ()):
            if index in values:
                active_merges[index] = last_number, values[index]
        if values:  # a row that only continues merged cells has no data of its own
            values |= {i: value for i, (last, value) in active_merges.items() if number <= last}
        cells = [values.get(index, "") for index in range(max(values, default=-1) + 1)]
        yield Line(
            number,
            [cell if isinstance(cell, str) else cell.text for cell in cells],
            {index: cell for index, cell in values.items() if not isinstance(cell, str)},
        )


def _read_vertical_merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return (column index, last row number) of each merged range, by its first row number."""
    from openpyxl.utils import range_boundaries

    # A read-only worksheet omits merged ranges, and a writable one allocates every merged cell.
    with sheet._get_source() as source:
        references = _MERGED_RANGE.findall(source.read())
    merges = defaultdict(list)
    for reference in references:
        first_column, first_row, _, last_row = range_boundaries(reference.decode())
        merges[first_row].append((first_column - 1, last_row))
    return merges


def _convert_cell(cell: Any, epoch: date) -> str | TypedCell:
    from openpyxl.utils.datetime import from_excel, to_excel

    value, number_format = cell.value, cell.number_format or "General"
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and cell.style_array.numFmtId in _EAST_ASIAN_DATE_FORMAT_IDS and 1 <= value < 1e6:
        number_format = "yyyy-mm" if cell.style_array.numFmtId in (27, 57) else "yyyy-mm-dd"
        value = from_excel(value, epoch)
    if isinstance(value, date):
        if 1 < (serial := to_excel(value, epoch)) < _MAX_YEAR:
            text = f"{serial:g}"  # a year or an age typed into a column of dates
        elif value.day == 1 and "y" in number_format.lower() and "d" not in number_format.lower():
            text = f"{value:%Y-%m}"  # Excel adds the day to a typed year and month
        else:
            text = value.isoformat()
        return TypedCell(text, value, number_format)
    if not is_number:
        # XLSX stores a carriage return as _x000D_, which openpyxl does not decode.
        text = str(int(value) if isinstance(value, bool) else value).replace("_x000D_", "\r")
        return _unescape_cell(text)
    if abs(value) >= 1e15:  # Excel keeps 15 digits, so the rest are already lost
        return TypedCell(f"{value:E}", value, number_format)
    return TypedCell(str(int(value) if value == int(value) else value), value, number_format)
