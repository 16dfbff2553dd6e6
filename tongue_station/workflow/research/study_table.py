"""The columns of a study's table, and the parsing of its numbers, units and missing values."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from statistics import median

from tongue_station.domain.findings import FEATURES
from tongue_station.i18n import tr
from tongue_station.text import fold_case, normalise_search_text
from tongue_station.workflow.importing.column_checks import find_grouping_columns
from tongue_station.workflow.importing.column_mapping import (
    FORMAT_QUALIFIER,
    GENERIC_ID_HEADINGS,
    PATIENT_HEADINGS,
    Heading,
    TableLayout,
)
from tongue_station.workflow.importing.table_reader import TableError, TableRow, is_missing_value

_SCALE_KEY = "mm_per_pixel"
_MILLIMETRES_PER_UNIT = {"mm": 1, "毫米": 1, "cm": 10, "厘米": 10}
_UNITS = (*_MILLIMETRES_PER_UNIT, "px", "pixels", "pixel", "像素")
_PLAUSIBLE_SIZE_MM = (20, 100)
"""The range of a typical tongue's width and length."""
_SUMMARY_LABEL = (
    r"(overall |grand |sub)?(mean|average|avg|median|sd|std|stdev|sem|total|sum|count)"
    r"|standard deviation|平均[值数]?|均[值数]|中位数|标准差|合计|总计|小计|汇总|最[大小]值"
)
_DECIMAL_NUMBER = re.compile(r"([.,])(?:\d\d?|\d{4,})(?![\d.,])|(?:^0|\d{4})([.,])\d{3}$")
"""Matches a number whose separator cannot be a thousands separator."""


def _list_feature_headings(key: str) -> tuple[str, str]:
    """Return a feature's plain headings, then those with a unit, such as the export's w_mm."""
    names = key, normalise_search_text(FEATURES[key].name)
    power = "2" * (FEATURES[key].dimension == 2)
    units = {*_UNITS, *(unit + power for unit in _UNITS)} if FEATURES[key].dimension else ()
    return " ".join(names), " ".join(name + unit for name in names for unit in units)


def _find_colour_columns(headings: Sequence[Heading]) -> list[int]:
    """Return the columns of L*a*b* values, whose headings resemble the features l and a."""
    names = [heading.name for heading in headings]
    starts = [index for index in range(len(names)) if names[index : index + 3] == ["l", "a", "b"]]
    starred = [i for i, h in enumerate(headings) if h.name in ("l", "a") and "*" in h.text]
    return [*starred, *(start + offset for start in starts for offset in range(3))]


STUDY_LAYOUT = TableLayout(
    {
        "group": ("group 组别 分组", "diagnosis 诊断", "class disease label"),
        "patient": (*PATIENT_HEADINGS, GENERIC_ID_HEADINGS),
        "shape": ("shape 舌形",),
        **{key: _list_feature_headings(key) for key in FEATURES},
        _SCALE_KEY: ("mmperpixel mmpixel mmpx",),
        "simulated": ("simulated",),
    },
    required=("group",),
    identifiers=("patient",),
    neutral_qualifier=FORMAT_QUALIFIER + "|ratio|平方(毫米|厘米|像素)",
    find_excluded=_find_colour_columns,
    find_conflicts=lambda mapping, rows: {
        "patient": find_grouping_columns(mapping, rows, "patient", "group")
    },
)


def split_summary_rows(
    rows: Sequence[TableRow],
) -> tuple[list[TableRow], list[tuple[TableRow, str]]]:
    """Return the patients' rows, and each row of means or totals with its label."""

    def find_label(row: TableRow, pattern: str) -> str:
        patient, group = row.cells.get("patient", ""), row.cells["group"]
        # A group may be called "Total gastrectomy", so only the patient may have further words.
        if re.search(rf"(?<![a-z])({pattern})(?![a-z]|\W?\d)", fold_case(patient)):
            return patient
        full_label = rf"({pattern})( ?[±/] ?\w+)?:?"
        return next((t for t in (group, row.label) if re.fullmatch(full_label, fold_case(t))), "")

    labels = [find_label(row, _SUMMARY_LABEL) for row in rows]
    if any(labels):  # otherwise Min and Max are more likely names
        labels = [find_label(row, _SUMMARY_LABEL + "|(min|max)(imum)?$") for row in rows]
    pairs = list(zip(rows, labels, strict=True))
    return [row for row, label in pairs if not label], [pair for pair in pairs if pair[1]]


class FeatureReader:
    """Reads the features `keys` of each of `rows`, in one unit for the whole table.

    Raises `TableError` if a number or a unit is invalid or ambiguous.
    """

    def __init__(self, rows: Sequence[TableRow], keys: Sequence[str]) -> None:
        self._keys = keys
        self._size_keys = [key for key in keys if FEATURES[key].dimension]
        texts = (row.cells[key] for row in rows for key in keys if key not in row.numbers)
        matches = filter(None, map(_DECIMAL_NUMBER.search, texts))
        self._separator_counts = Counter(match[1] or match[2] for match in matches)
        self._missing_codes = {key: self._find_missing_codes(rows, key) for key in keys}
        self._check_units(rows)

    def find_missing_key(self, row: TableRow) -> str | None:
        """Return the key of a cell that is empty or marks a missing value, or None."""
        for key in ("group", "patient"):
            text = row.cells.get(key)
            if text is not None and (is_missing_value(text) or text in ("NA", "-999")):
                return key
        codes = self._missing_codes
        return next((key for key in self._keys if self._read_number(row, key) in codes[key]), None)

    def read_features(self, row: TableRow) -> tuple[dict[str, float], float | None]:
        """Return the features and their scale: 1, or None if the sizes are not comparable."""
        scale = self._read_number(row, _SCALE_KEY) if _SCALE_KEY in row.cells else 1
        scale = scale if scale and scale > 0 else None
        values = {key: self._read_number(row, key) or 0.0 for key in self._keys}
        units = {key: _parse_unit(row.headings[key]) for key in self._size_keys}
        declared = next(filter(None, units.values()), "")
        factors = {
            key: _MILLIMETRES_PER_UNIT.get(unit or declared, scale) for key, unit in units.items()
        }
        if not all(factors.values()):
            is_uniform = not any(factors.values())  # the shape needs sizes in a common unit
            return {k: v for k, v in values.items() if is_uniform or k not in factors}, None
        return {k: FEATURES[k].convert_units(v, factors.get(k))[0] for k, v in values.items()}, 1

    def _find_missing_codes(self, rows: Sequence[TableRow], key: str) -> set[float | None]:
        """Return None and the values of column `key` that stand for a missing measurement."""
        values = {value for row in rows if (value := self._read_number(row, key)) is not None}
        codes: set[float | None] = {None, -999, -9999, -99999, -999.9, -999.99}
        if not FEATURES[key].dimension:
            codes |= {-99, 99, 999, 9999}
        non_positive = {value for value in values - codes if value <= 0}
        # Only the centre distance is signed, unless the column has been standardised.
        if key not in ("cd", "cdr") and all(value in (0, -1, -9, -99) for value in non_positive):
            codes |= non_positive
        return codes

    def _check_units(self, rows: Sequence[TableRow]) -> None:
        columns = {
            (row.headings[key], _SCALE_KEY in row.cells) for row in rows for key in self._size_keys
        }
        kinds: dict[str, str] = {}
        for heading, has_scale in sorted(columns):
            unit = _parse_unit(heading)
            if unit in _MILLIMETRES_PER_UNIT or (has_scale and unit):
                kinds.setdefault("millimetres", heading)
            elif has_scale or unit:
                kinds.setdefault("undeclared" if has_scale else "pixels", heading)
        declared = {_parse_unit(heading) for heading, _ in columns} - {""}
        factors = {_MILLIMETRES_PER_UNIT.get(unit) for unit in declared}
        undeclared = sorted(heading for heading, _ in columns if not _parse_unit(heading))
        if "pixels" in kinds and len(kinds) > 1:
            raise TableError(
                tr(
                    "The column “{heading}” is in pixels, unlike others. Convert it, or add a "
                    "column mm_per_pixel.",
                    heading=kinds["pixels"],
                )
            )
        is_mixed = len(factors) > 1 or ("undeclared" in kinds and factors - {None})
        heading = undeclared[0] if undeclared and is_mixed else self._find_converted_column(rows)
        if heading:
            raise TableError(
                tr(
                    "The unit of the column “{heading}” is unclear. Add (mm) or (px) to the "
                    "headings of lengths and areas.",
                    heading=heading,
                )
            )

    def _find_converted_column(self, rows: Sequence[TableRow]) -> str:
        """Return a heading without a unit whose values are plausible only without the scale."""
        low, high = _PLAUSIBLE_SIZE_MM
        for key in (key for key in ("w", "l", "a") if key in self._keys):
            sizes = [
                (value ** (1 / FEATURES[key].dimension), scale, row.headings[key])
                for row in rows
                if not _parse_unit(row.headings[key])
                and (scale := self._read_number(row, _SCALE_KEY))
                and (value := self._read_number(row, key) or 0) > 0
            ]
            is_plausible = sizes and low <= median(size for size, _, _ in sizes) <= high
            if is_plausible and median(size * scale for size, scale, _ in sizes) < low:
                return sizes[0][2]
        return ""

    def _read_number(self, row: TableRow, key: str) -> float | None:
        """Return a cell's number, or None if it is missing."""
        raw_text = row.cells.get(key, "")
        value = row.numbers.get(key)
        if value is None:
            if is_missing_value(raw_text) or fold_case(raw_text) in ("na", "nan", "none"):
                return None
            value = self._parse_text(raw_text, FEATURES[key].dimension if key in FEATURES else 0)
        if not math.isfinite(value * value):
            raise TableError(
                tr(
                    "{location}, column {column}: “{value}” is not a plain number such as 1234.5.",
                    location=row.format_location(),
                    column=row.headings[key],
                    value=raw_text,
                )
            )
        return value

    def _parse_text(self, raw_text: str, dimension: int) -> float:
        """Parse with the table's decimal separator; return NaN if invalid or ambiguous."""
        text = unicodedata.normalize("NFKC", raw_text).lower().replace("−", "-")
        counts = self._separator_counts
        if not dimension:  # a ratio or a scale is never in the thousands
            text = text.replace(",", ".")
        elif counts[","] > counts["."]:
            text = text.translate(str.maketrans(",.", ".,"))
        # 1,125 is a thousand only if the table shows one decimal separator, and only for an area.
        separators = ", '’" if len(counts) == 1 and dimension == 2 else " '’"
        if len(counts) == 1 and dimension == 1 and "." in text:
            separators += ","
        integer_part = rf"([1-9]\d{{0,2}}([{separators}]\d{{3}})+|\d*)"
        if not re.fullmatch(rf"[+-]?(?=\.?\d){integer_part}(\.\d*)?(e[+-]?\d+)?", text):
            return math.nan
        return float(re.sub("[, '’]", "", text))


@cache
def _parse_unit(heading: str) -> str:
    """Return the element of `_UNITS` that ends `heading`, or ""."""
    text = normalise_search_text(heading).removesuffix("2")
    return next((unit for unit in _UNITS if text.endswith(unit)), "")
