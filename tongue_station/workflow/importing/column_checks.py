"""Detection of a patient column with an unknown heading, which the user must then confirm."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tongue_station.workflow.importing.column_mapping import ColumnMapping, parse_heading

_ID_HEADING = re.compile(r"(id|no|number|code|[号號码])$|patient|subject|person|患者|病人")
_OTHER_NUMBER_HEADING = re.compile(r"phone|mobile|tel|post|zip|bed|room|电话|手机|邮|床|房|序号")
_MIN_REPEATED_VALUES = 5
_MIN_NESTED_FRACTION = 0.9


def get_column(rows: Sequence[Sequence[str]], index: int) -> list[str]:
    """Return the cells of one column, with "" for rows that end before it."""
    return [row[index] if index < len(row) else "" for row in rows]


def find_patient_number_columns(
    mapping: ColumnMapping, rows: Sequence[Sequence[str]], patient_key: str
) -> list[int]:
    """Return unused columns headed like an identifier, if the mapped column counts the rows."""
    if not mapping.has_generic_id(patient_key):
        return []
    cells = get_column(rows, mapping.columns[patient_key])
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,6}", cell)]
    is_counter = 2 * len(numbers) >= len(cells) and len(set(numbers)) == len(numbers)
    if not numbers or not is_counter or max(numbers) - min(numbers) >= 2 * len(numbers):
        return []
    return [index for index in mapping.list_unused_columns() if _has_id_heading(mapping, index)]


def find_grouping_columns(
    mapping: ColumnMapping, rows: Sequence[Sequence[str]], patient_key: str, class_key: str
) -> list[int]:
    """Return unused columns that may group the rows by patient, if no mapped column does.

    Such a column repeats its values, and is either headed like an identifier or has many values
    that each occur in one class only.
    """
    if patient_key in mapping.columns:
        cells = [cell for cell in get_column(rows, mapping.columns[patient_key]) if cell]
        if not mapping.has_generic_id(patient_key) or len(set(cells)) < len(cells):
            return []
    classes = get_column(rows, mapping.columns[class_key])

    def may_group_rows(index: int) -> bool:
        classes_by_value = defaultdict(list)
        for value, class_name in zip(get_column(rows, index), classes, strict=True):
            if value and class_name and not re.fullmatch(r"-?\d*[.,]\d+", value):
                classes_by_value[value].append(class_name)
        repeated = [names for names in classes_by_value.values() if len(names) > 1]
        if _has_id_heading(mapping, index):
            return bool(repeated)
        nested_count = sum(len(set(names)) == 1 for names in repeated)
        minimum = max(_MIN_REPEATED_VALUES, _MIN_NESTED_FRACTION * len(repeated))
        return nested_count >= minimum and len(classes_by_value) > 2 * len(set(classes))

    return list(filter(may_group_rows, mapping.list_unused_columns()))


def _has_id_heading(mapping: ColumnMapping, index: int) -> bool:
    name = parse_heading(mapping.headings[index]).name
    return bool(_ID_HEADING.search(name)) and not _OTHER_NUMBER_HEADING.search(name)
