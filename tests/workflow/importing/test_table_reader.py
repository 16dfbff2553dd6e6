import openpyxl
import pytest

from tongue_station.workflow.importing.column_mapping import PATIENT_NUMBER_HEADINGS
from tongue_station.workflow.importing.table_reader import TableLayout, read_table

LAYOUT = TableLayout(
    {"number": PATIENT_NUMBER_HEADINGS, "name": ("name 姓名",), "notes": ("notes 备注",)},
    required=("number", "name"),
    identifiers=("number",),
)


def read_cells(path, *lines):
    path.write_text("\n".join(lines), "utf-8")
    return [tuple(row.cells.values()) for row in read_table(path, LAYOUT).rows]


@pytest.mark.parametrize("extra_heading", ["电话", "电话2", "Phone 1", "2024年随访"])
def test_further_header_may_have_digits_in_an_unread_heading(tmp_path, extra_heading):
    lines = "病历号,姓名", "A1,测试甲", f"姓名,病历号,{extra_heading}", "测试乙,A2,0"
    assert read_cells(tmp_path / "list.csv", *lines) == [("A1", "测试甲"), ("A2", "测试乙")]


def test_data_row_with_cells_that_resemble_headings_is_not_a_header(tmp_path):
    lines = "patient_id,name,notes", "A1,name,notes", "A2,Test B,"
    assert read_cells(tmp_path / "list.csv", *lines) == [
        ("A1", "name", "notes"),
        ("A2", "Test B", ""),
    ]


def test_escaped_carriage_return_in_a_workbook_is_a_line_break(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["patient_id", "name", "notes"])
    book.active.append(["A1_x000D_", "Test A", "First_x000D_\nSecond"])
    book.save(tmp_path / "list.xlsx")
    (row,) = read_table(tmp_path / "list.xlsx", LAYOUT).rows
    assert (row.cells["number"], row.cells["notes"].splitlines()) == ("A1", ["First", "Second"])
