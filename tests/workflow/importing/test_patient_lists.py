"""Patient lists as clinics save them: sheets, headings, cell formats and footers."""

import io
import shutil
from dataclasses import replace
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.cli.runner import run_cli
from tests.exchange.visits import add_capture, export_files
from tests.records.factories import (
    ADMIN,
    PASSWORD,
    add_patient,
    analyse_stub,
    make_frame,
    save_dated_photo,
)
from tests.workflow.importing.workbooks import write_workbook
from tongue_station.cli.main import main
from tongue_station.domain.patient import Sex
from tongue_station.domain.visit import VisitDetails
from tongue_station.exchange.spreadsheets import escape_csv_formula
from tongue_station.workflow.importing.patient_import import PatientImporter
from tongue_station.workflow.importing.row_parser import PATIENT_LIST_LAYOUT
from tongue_station.workflow.importing.table_reader import (
    ColumnChoices,
    MappingError,
    format_mappings,
    read_table,
)

BIRTH_DATE = date(1980, 3, 5)


@pytest.fixture
def import_list(session, tmp_path):
    """Import CSV text (rows separated by " / ") or a file, and check that the preview agrees."""
    for seed in (1, 2, 3):
        save_dated_photo(tmp_path / f"{seed}.png", make_frame(seed))

    def run_import(source, **options):
        if isinstance(source, str):
            (tmp_path / "list.csv").write_text(source.replace(" / ", "\n"), "utf-8")
            source = tmp_path / "list.csv"
        run_import.importer = PatientImporter(session, source, **options)
        preview = [r.status.replace("ready", "saved") for r in run_import.importer.preview_rows()]
        results = list(run_import.importer.import_rows(analyse_stub, None))
        assert preview == list_statuses(results)
        return results

    return run_import


@pytest.fixture
def write_sheet(tmp_path):
    return lambda *rows, **options: write_workbook(tmp_path / "list.xlsx", {"S": rows}, **options)


def list_statuses(results):
    return [result.status for result in results]


def list_patients(session):
    return {patient.number: patient.name for patient in session.patients.search_patients()}


def list_visits(session, number):
    visits = session.visits.list_by_patient(session.patients.find_by_number(number).id)
    return [(visit.started_at.date(), len(visit.captures)) for visit in visits]


def test_every_sheet_is_read_or_named(session, import_list, tmp_path):
    sheets = {
        "门诊": [["病历号", "姓名"], ["A1", "测试甲"]],
        "住院": [["登记号", "姓名"], ["B1", "测试乙"]],
        "员工": [["编号", "姓名"], ["S1", "测试员"]],
        "旧档": [["档案号", "姓名"], ["C1", "测试丙"]],
        "隐藏": [["病历号", "姓名"], ["D1", "测试丁"]],
    }
    book = openpyxl.load_workbook(path := write_workbook(tmp_path / "list.xlsx", sheets))
    book["隐藏"].sheet_state = "hidden"
    book.save(path)
    import_list(path)
    assert list_patients(session) == {"A1": "测试甲", "B1": "测试乙"}
    assert format_mappings(import_list.importer.mappings) == [
        "Sheet “门诊”, line 1: patient_id = A “病历号”, name = B “姓名”",
        "Sheet “住院”, line 1: patient_id = A “登记号”, name = B “姓名”",
        "These sheets are not read: 员工, 旧档, 隐藏.",
    ]
    import_list(path, choices=ColumnChoices(["旧档", "隐藏"], [("patient_id", "档案号")]))
    assert set(list_patients(session)) == {"A1", "B1", "C1", "D1"}


def test_staff_list_below_patients_is_named_but_not_read(session, import_list):
    text = "病历号,姓名 / A1,测试甲 / 编号,姓名 / S1,测试员"
    import_list(text)
    assert list(list_patients(session)) == ["A1"]
    assert format_mappings(import_list.importer.mappings)[-1].startswith("Line 3: The rows under")
    import_list(text, choices=ColumnChoices(columns=[("patient_id", "编号")]))
    assert set(list_patients(session)) == {"A1", "S1"}


def test_sheets_with_generic_headings_require_a_choice(import_list, tmp_path):
    sheets = {name: [["编号", "姓名"], ["A1", "测试甲"]] for name in ("患者", "员工")}
    with pytest.raises(MappingError, match="Choose the sheets to read: 患者, 员工"):
        import_list(write_workbook(tmp_path / "list.xlsx", sheets))


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (77, '"P"0000', "P0077"),
        (77, "0000_ ", "0077"),
        (77, "\\P0000", "P0077"),
        (77, '"P"General', "P77"),
        (77, "0_);[Red]\\(0\\)", "77"),
        (2024001, "0000\\-000", "2024-001"),
        (123456, "000", "123456"),
        (12345, "#,##0", "12345"),
        (77, "0%", None),
        (1.5, "General", None),
        (date(2024, 1, 1), "mmm-yy", None),
        (date(2024, 1, 2), "yyyy-mm-dd", None),
    ],
)
def test_patient_number_is_read_as_displayed_or_rejected(
    write_sheet, value, number_format, expected
):
    path = write_sheet(["病历号", "姓名"], [value, "测试甲"], formats={"A2": number_format})
    (row,) = read_table(path, PATIENT_LIST_LAYOUT).rows
    assert (None if row.get_error() else row.cells["patient_id"]) == expected


def test_number_converted_to_date_is_not_saved(session, import_list, write_sheet):
    (result,) = import_list(write_sheet(["病历号", "姓名"], [date(2024, 1, 1), "测试甲"]))
    assert ("Format its column as text" in result.message, list_patients(session)) == (True, {})


def test_note_contained_in_another_is_preserved(session, import_list):
    text = "patient_id,name,notes / A2,测试乙,无青霉素过敏 / A2,测试乙,青霉素过敏"
    import_list(text)
    assert list_statuses(import_list(text)) == ["skipped", "skipped"]
    assert session.patients.find_by_number("A2").notes == "无青霉素过敏\n青霉素过敏"


def test_note_for_merged_record_is_preserved(session, import_list):
    target, source = (add_patient(session, "Test", number=number) for number in "12")
    session.patients.merge_patients(target.id, source.id)
    import_list("patient_id,name,notes / 2,Test,penicillin allergy")
    assert session.patients.get_patient(target.id).notes == "penicillin allergy"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Patient ID,Name,Date (birth),photo", {"name": 1, "birth_date": 2, "photo": 3}),
        ("ID (patient),Name (doctor),Name", {"name": 2}),
        ("patient_id,name,notes,Comments", {"name": 1, "notes": 2}),
        ("*病历号,姓名（必填）,性别(男/女)", {"name": 1, "sex": 2}),
        ("病历号 (MRN),姓名,DOB (dd/mm/yyyy)", {"name": 1, "birth_date": 2}),
    ],
)
def test_qualified_headings_are_mapped(tmp_path, header, expected):
    (tmp_path / "list.csv").write_text(header, "utf-8")
    (mapping,) = read_table(tmp_path / "list.csv", PATIENT_LIST_LAYOUT).mappings
    assert mapping.columns == {"patient_id": 0, **expected}


@pytest.mark.parametrize(
    ("text", "key", "column"),
    [
        ("Patient ID,Patient,Name (doctor) / H77,测试甲,测试医生", "name", "Patient"),
        ("编号,档案号,姓名 / 1,H77,测试甲", "patient_id", "档案号"),
        ("门诊号,住院号,姓名 / M5,H77,测试甲", "patient_id", "住院号"),
        ("病历号,姓名,姓名 / H77,测试医生,测试甲", "name", "C"),
        ("病历号,姓名,Date (discharge) / H77,测试甲,x", "visit_date", ""),
        ("档案,姓名 / H77,测试甲", "patient_id", "档案"),
    ],
)
def test_ambiguous_column_requires_a_choice(session, import_list, text, key, column):
    with pytest.raises(MappingError, match=f"Choose the column for {key}"):
        import_list(text)
    import_list(text, choices=ColumnChoices(columns=[(key, column)]))
    assert list_patients(session) == {"H77": "测试甲"}


def test_hospital_number_takes_precedence_over_row_counter(session, import_list):
    import_list("编号,住院号,姓名 / 1,H0077,测试甲")
    assert list_patients(session) == {"H0077": "测试甲"}


def test_merged_cells_apply_to_every_row(session, import_list, write_sheet):
    path = write_sheet(
        ["病历号", "姓名", "就诊", None],
        [None, None, "就诊日期", "照片"],
        ["A1", "测试甲", date(2020, 1, 2), "1.png"],
        [None, None, None, "2.png"],
        ["A2", "测试乙", None, "3.png"],
        merges=["A1:A2", "B1:B2", "C1:D1", "A3:A4", "B3:B4", "C3:C5"],
    )
    assert list_statuses(import_list(path)) == ["saved"] * 3
    assert list_visits(session, "A1") == [(date(2020, 1, 2), 2)]
    assert list_visits(session, "A2") == [(date(2020, 1, 2), 1)]


@pytest.mark.parametrize("number", ["A1", "A2"])
def test_undated_photo_is_not_dated_today(import_list, tmp_path, number):
    Image.fromarray(make_frame(2)).save(tmp_path / "2.png")
    _, undated = import_list(
        f"mrn,name,date,photo / A1,Test,2020-01-02,1.png / {number},Test,,2.png"
    )
    assert (undated.status, "has no date" in undated.message) == ("error", True)


@pytest.mark.parametrize(
    ("value", "number_format"),
    [(1980, "yyyy-mm-dd"), (45, "yyyy-mm-dd"), (date(1980, 3, 1), "mmm-yy"), ("1905/6/2", "@")],
)
def test_partial_birth_date_is_rejected(import_list, write_sheet, value, number_format):
    rows = ["病历号", "姓名", "出生日期"], ["A1", "测试甲", value]
    (result,) = import_list(write_sheet(*rows, formats={"C2": number_format}))
    assert "not a whole date" in result.message


def test_builtin_chinese_date_format_is_a_date(import_list, write_sheet):
    book = openpyxl.load_workbook(path := write_sheet(["mrn", "name", "dob"], ["A1", "T", 29285]))
    book.active["C2"].number_format = "0"
    book.active["C2"]._style.numFmtId = 31
    book.save(path)
    assert import_list(path)[0].parsed.patient.birth_date == BIRTH_DATE


def test_footers_and_error_values_are_not_patients(session, import_list):
    results = import_list(
        "病历号,姓名 / A1,测试甲 / A2,#N/A / #REF!,测试乙 / A3,王? / 护士长,测试丁 / "
        "姓名,登记号 / 测试戊,B1 / 测试丙,制表人： / 审核,共2人"
    )
    assert list_patients(session) == {"A1": "测试甲", "B1": "测试戊"}
    assert [result.row.line for result in results if result.status == "error"] == [3, 4, 5, 6]
    assert "9 “制表人：”, 10 “共2人”" in import_list.importer.footer_message


@pytest.mark.parametrize("format_key", ["csv", "xlsx"])
def test_own_export_imports_as_same_patients(session, import_list, tmp_path, format_key):
    for number in ("2024-001", "007", "1E5", "-5", "=A1", "1.5", "12/3", "a;=1", "1" * 18):
        patient = add_patient(session, f"@Test;+{number}", number=number)
        visit_id = add_capture(session, patient).visit_id
        session.visits.set_details(visit_id, replace(VisitDetails(), notes="of one visit"))
    (path,) = export_files(session, format_key, tmp_path / "out")
    assert list_statuses(import_list(path)) == ["skipped"] * 9


def test_released_export_imports_as_same_patient(session, import_list):
    add_patient(session, "=Test;=1", number="2024-001")
    assert list_statuses(import_list("patient_id,name / '2024-001,'=Test;=1")) == ["skipped"]


@given(st.text("01a测.-/;=+@", min_size=1))
def test_escaped_cell_round_trips(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "escaped.csv"
    path.write_text(f"mrn,name\n1,{escape_csv_formula(text)}", "utf-8")
    assert read_table(path, PATIENT_LIST_LAYOUT).rows[0].cells["name"] == text


@pytest.mark.parametrize(
    ("heading", "values", "expected"),
    [
        ("性别", "1 2 未说明 9 0", [Sex.MALE, Sex.FEMALE, *[Sex.UNKNOWN] * 3]),
        ("sex", "0 1", [None, None]),
        ("Sex (1=F 2=M)", "1 2", [Sex.FEMALE, Sex.MALE]),
    ],
)
def test_sex_codes_are_read_unless_ambiguous(import_list, heading, values, expected):
    rows = [f"A{index},Test {index},{value}" for index, value in enumerate(values.split())]
    results = import_list(" / ".join([f"mrn,name,{heading}", *rows]))
    assert [result.parsed and result.parsed.patient.sex for result in results] == expected


def test_date_spellings_are_read(import_list):
    texts = (
        "5-Mar-1980",
        "1980年03月05日 星期三",
        "1980.3.5.",
        '"Wednesday, March 5, 1980"',
        "1980/3/5（周三）",
        "1980/3/5 下午 3:04:05",
        "1980年3月5日15时04分",
    )
    rows = [f"A{index},Test,{text}" for index, text in enumerate([*texts, "19000101"])]
    results = import_list(" / ".join(["mrn,name,dob", *rows]))
    assert [r.parsed.patient.birth_date for r in results] == [BIRTH_DATE] * len(texts) + [None]


def test_photo_listed_for_two_patients_is_rejected(session, import_list, tmp_path):
    shutil.copy(tmp_path / "1.png", tmp_path / "copy.png")
    results = import_list("mrn,name,photo / A1,First,1.png / A2,Second,copy.png")
    assert [result.message[-3:] for result in results] == ["A2.", "A1."]
    assert list_patients(session) == {}


def test_photo_of_another_patient_is_rejected_until_discarded(session, import_list):
    import_list("mrn,name,photo / A1,First,1.png")
    assert "patient A1" in import_list("mrn,name,photo / A2,Second,1.png")[0].message
    (visit,) = session.visits.list_by_patient(session.patients.find_by_number("A1").id)
    session.captures.discard_capture(visit.captures[0].id)
    assert list_statuses(import_list("mrn,name,photo / A2,Second,1.png")) == ["saved"]


def test_photos_of_one_day_form_one_visit(session, import_list):
    import_list(
        "mrn,name,photo,date / A1,T,1.png,2020-01-02 / A1,T,2.png,2020-01-03 / "
        "A1,T,3.png,2020-01-02 09:00"
    )
    assert list_visits(session, "A1") == [(date(2020, 1, 3), 1), (date(2020, 1, 2), 2)]


def test_import_command_prints_mapping_and_accepts_choices(session, tmp_path, monkeypatch, capsys):
    session.close()
    (path := tmp_path / "list.csv").write_text("编号,档案号,姓名\n1,H77,测试甲", "utf-8")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n" * 3))
    command = ["import", str(path), "--store", str(session.directory), "--user", ADMIN]
    command += ["--password-stdin", "--device", "cpu"]
    assert main(command) == 1
    assert "A “编号”, B “档案号”.\nUse --column" in capsys.readouterr().err
    assert main([*command, "--column", "patient_id=B", "--preview"]) == 0
    assert "patient_id = B “档案号”, name = C “姓名”" in capsys.readouterr().err
    status, (line,) = run_cli(capsys, *command, "--column", "patient_id=档案号")
    assert (status, line["status"], line["patient_id"]) == (0, "saved", "H77")
