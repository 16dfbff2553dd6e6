"""Matching of a table's headings to the columns that a reader needs."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from tongue_station.i18n import tr
from tongue_station.text import fold_case, normalise_search_text

PATIENT_NUMBER_HEADINGS = (
    "patientid",
    "patientnumber patientno mrn medicalrecordnumber 病历号 病歷號 病案号 患者编号 病人编号 患者id "
    "病人id",
    "participantid subjectid hospitalnumber 受试者编号 门诊号 住院号 登记号",
    "就诊卡号 卡号",
)
"""The headings that denote a patient's number in any table."""
PATIENT_HEADINGS = (
    *PATIENT_NUMBER_HEADINGS,
    "patient participant subject 患者 病人 受试者",
    "patientname name 患者姓名 姓名",
)
"""The headings of a column that groups photos by patient, by number or by name."""
GENERIC_ID_HEADINGS = "id number 编号 編號"
"""Headings that may denote a patient's number, but also a row counter or a staff number."""
PHOTO_HEADINGS = (
    "photo photofile photopath 舌象照片 照片路径 图片路径",
    "image imagefile imagepath picture 照片 图片 图像",
    "file filename path 文件名",
)
FORMAT_QUALIFIER = (
    r"|required|optional|text|full|path|file|filename|years?|必填|选填|可选|文本|路径|文件名|公历|阳历"
    r"|[ymdhs年月日时分秒]{2,}|(\d?(female|male|other|unknown|[fm男女]|其他|未知)\d?){2,}"
)
"""Matches normalised bracketed text that describes a column's format, not its meaning."""

_MAX_HEADING_LENGTH = 200
_BRACKETED = re.compile(r"[(\[【]([^)\]】]*)[)\]】]?")


class Heading(NamedTuple):
    """A heading split for matching: `Date (birth)` has the name `date` and qualifier `birth`."""

    text: str
    """Case-folded, with its punctuation."""
    name: str
    qualifier: str


@dataclass(frozen=True)
class ColumnMapping:
    """The column that supplies each key, in the rows under one header row."""

    sheet: str
    line: int
    """The 1-based line number of the header row."""
    headings: Sequence[str]
    columns: Mapping[str, int]
    """0-based column indices by key."""
    ambiguous: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The candidate columns of each key that the user must choose."""
    chosen_keys: Collection[str] = ()
    """The keys whose column, or absence, the user has chosen."""
    is_read: bool = True

    def get_heading(self, key: str) -> str:
        """Return the heading of the column for `key`, or "" if there is none."""
        return self.headings[self.columns[key]] if key in self.columns else ""

    def has_generic_id(self, key: str) -> bool:
        """Return whether `key` was matched automatically by one of `GENERIC_ID_HEADINGS`."""
        heading = parse_heading(self.get_heading(key))
        is_generic = heading.name in GENERIC_ID_HEADINGS.split() and not heading.qualifier
        return is_generic and key not in self.chosen_keys

    def list_unused_columns(self) -> list[int]:
        """Return the indices of the columns that have a heading but supply no key."""
        used = set(self.columns.values())
        return [index for index, text in enumerate(self.headings) if text and index not in used]

    def format_column(self, index: int) -> str:
        """Return a column's letter and heading, such as `B “姓名”`."""
        return f"{format_column_letter(index)} “{self.headings[index][:60]}”"


type FindConflicts = Callable[[ColumnMapping, Sequence[Sequence[str]]], Mapping[str, Sequence[int]]]


@dataclass(frozen=True)
class TableLayout:
    """The columns to read from a table, and the keys of those that it must have."""

    headings: Mapping[str, Sequence[str]]
    """The normalised headings of each key, in order of precedence.

    Space-separated headings in one string have equal precedence, so a table with two of them is
    ambiguous.
    """
    required: Sequence[str]
    identifiers: Sequence[str] = ()
    """Keys whose cells are read as displayed. The first identifies the patient."""
    neutral_qualifier: str = ".*"
    """Matches the qualifiers that leave a heading's meaning unchanged. Others are ambiguous."""
    find_excluded: Callable[[Sequence[Heading]], Collection[int]] = lambda headings: ()
    """Returns the indices of columns whose headings resemble a key's but mean something else."""
    find_conflicts: FindConflicts = lambda mapping, rows: {}
    """Returns, by key, the unused columns whose cells suggest that they supply that key."""

    @cached_property
    def precedences(self) -> dict[str, dict[str, int]]:
        """The precedence (0 is highest) of each normalised heading, by key."""
        return {
            key: {
                name: precedence
                for precedence, names in reversed(list(enumerate(groups)))
                for name in names.split()
            }
            for key, groups in self.headings.items()
        }


@lru_cache(maxsize=4096)
def parse_heading(cell: str) -> Heading:
    """Split `cell` into its normalised name and bracketed qualifier."""
    text = fold_case(cell[:_MAX_HEADING_LENGTH])
    qualifier = "".join(_BRACKETED.findall(text))
    name = _BRACKETED.sub("", text)
    return Heading(text, normalise_search_text(name), normalise_search_text(qualifier))


def format_location(sheet: str, line: int) -> str:
    """Return the translated position of a row; `sheet` is empty for a CSV file."""
    if sheet:
        return tr("Sheet “{sheet}”, line {line}", sheet=sheet, line=line)
    return tr("Line {line}", line=line)


def format_column_letter(index: int) -> str:
    """Return the spreadsheet name of a 0-based column index below 702: A, B, ..., AA."""
    first, second = divmod(index, 26)
    return (chr(ord("A") + first - 1) if first else "") + chr(ord("A") + second)


def match_headings(
    cells: Sequence[str], layout: TableLayout, choices: Mapping[str, int | None]
) -> tuple[dict[str, int], dict[str, list[int]]]:
    """Return the column index of each key, and the candidate indices of each ambiguous key.

    `choices` fixes a key's column, or with None leaves the key unread.
    """
    headings = [parse_heading(cell) for cell in cells]
    excluded = {*layout.find_excluded(headings), *choices.values()}
    matches = [
        (key, index, *match)
        for index, heading in enumerate(headings)
        if heading.text and index not in excluded
        for key, precedences in layout.precedences.items()
        if (match := _match_heading(heading, precedences, layout.neutral_qualifier))
    ]
    certain_indices = {index for _, index, _, is_uncertain in matches if not is_uncertain}
    columns, ambiguous = {}, {}
    for key in layout.headings:
        ranks = {
            index: (precedence, is_uncertain)
            for match_key, index, precedence, is_uncertain in matches
            if match_key == key and not (is_uncertain and index in certain_indices)
        }
        if key in choices:
            if (chosen_index := choices[key]) is not None:
                columns[key] = chosen_index
        elif ranks:
            best_rank = min(ranks.values())
            best = [index for index, rank in ranks.items() if rank == best_rank]
            if best_rank[1] or len(best) > 1:
                ambiguous[key] = list(ranks)
            else:
                columns[key] = best[0]
    return columns, ambiguous


def _match_heading(
    heading: Heading, precedences: Mapping[str, int], neutral_qualifier: str
) -> tuple[int, bool] | None:
    """Return (precedence, whether the qualifier may change the meaning), or None if no match."""
    _, name, qualifier = heading
    for joined in (name + qualifier, qualifier + name):
        if joined in precedences:
            return precedences[joined], False
    if name not in precedences:
        return None
    is_neutral = qualifier in precedences or re.fullmatch(neutral_qualifier, qualifier)
    return precedences[name], not is_neutral
