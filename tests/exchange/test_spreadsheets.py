import codecs
import csv
import re
import tempfile
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.exchange.visits import (
    SPECIAL_NAMES,
    add_capture,
    add_signed_visit,
    export_files,
    render_photo,
)
from tests.records.factories import add_patient
from tongue_station.domain.findings import FEATURES, MEASUREMENT_TYPES
from tongue_station.domain.visit import VisitDetails
from tongue_station.exchange.columns import build_capture_columns
from tongue_station.exchange.spreadsheets import escape_csv_formula
from tongue_station.workflow.exporting.export_job import ExportJob, ExportRequest


def read_rows(path):
    if path.suffix == ".xlsx":
        headings, *rows = openpyxl.load_workbook(path).worksheets[0].values
        return [dict(zip(headings, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("format_key", ["csv", "xlsx"])
def test_table_has_one_row_per_capture_with_all_measurements(session, output_directory, format_key):
    patient = add_patient(session, "测试患者甲", birth_date=date(1980, 3, 5))
    capture = add_capture(session, patient)
    session.captures.set_labels(capture.id, {"body_colour": "red", "peeling": "peeled"})
    add_capture(session, patient, view="underside")

    top, underside = read_rows(*export_files(session, format_key, output_directory))

    assert (top["name"], str(top["birth_date"])[:10]) == ("测试患者甲", "1980-03-05")
    assert (int(top["age"]), top["taken"]) == (46, "2026-03-05T09:00:00+08:00")
    assert (top["body_colour"], top["body_colour_station"]) == ("red", "light_red")
    assert (float(top["body_colour_score_light_red"]), top["peeling"]) == (0.88, "peeled")
    assert float(top["a"]) == render_photo()[1].sum()
    assert float(top["a_mm2"]) == pytest.approx(render_photo()[1].sum() * 0.16)
    findings = capture.findings
    expected = {**findings.features, **findings.measures}
    assert set(expected) == {*FEATURES, *MEASUREMENT_TYPES}
    for region, lab in findings.lab.items():
        expected |= {f"{region}_{axis}": value for axis, value in zip("Lab", lab, strict=True)}
    assert {key: float(top[key]) for key in expected} == pytest.approx(expected, abs=1e-6)
    assert underside["view"] == "underside"
    assert not any(underside[key] for key in expected)


def test_headings_are_unique_case_insensitively():
    headings = [column.heading.lower() for column in build_capture_columns()]
    assert len(set(headings)) == len(headings)


@pytest.fixture
def special_session(session):
    for name, number in zip(SPECIAL_NAMES, ["007", "1" * 18, "1-2", "1E5", *"5678"], strict=True):
        visit_id = add_capture(session, add_patient(session, name, number=number)).visit_id
        session.visits.set_details(visit_id, VisitDetails(notes="-2+3\n=A1", complaint="{=1}"))
    return session


def test_xlsx_preserves_text_and_has_no_formulas(special_session, output_directory, monkeypatch):
    monkeypatch.setattr(
        tempfile, "tempdir", str(output_directory / "absent")
    )  # any use of it would fail
    (path,) = export_files(special_session, "xlsx", output_directory)
    rows = read_rows(path)
    assert [row["name"].strip() for row in rows] == SPECIAL_NAMES
    assert [row["patient_id"] for row in rows[:2]] == ["007", "1" * 18]
    assert (rows[0]["notes"], rows[0]["complaint"]) == ("-2+3\n=A1", "{=1}")
    with zipfile.ZipFile(path) as book:
        assert not re.search(rb"<f[ >]", book.read("xl/worksheets/sheet1.xml"))
    assert list(output_directory.iterdir()) == [path]


def test_csv_escapes_formulas_and_codes_but_not_numbers(special_session, output_directory):
    (path,) = export_files(special_session, "csv", output_directory)
    rows = read_rows(path)
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert [row["name"].removeprefix("'") for row in rows] == SPECIAL_NAMES
    assert [row["patient_id"] for row in rows[:5]] == ["'007", "'" + "1" * 18, "'1-2", "'1E5", "5"]
    assert (rows[0]["name"], rows[0]["notes"]) == ("'=1+1", "'-2+3\n'=A1")
    assert float(rows[0]["cd"]) < 0


@given(st.text(" \t\r\n;\"=+-@'01aE.＝欧") | st.text())
def test_escaping_adds_only_apostrophes_and_leaves_no_formula(text):
    cell = escape_csv_formula(text)
    assert cell.replace("'", "") == text.replace("'", "")
    for fragment in re.split("[;\t\r\n]", cell):
        assert not fragment.replace('"', "").lstrip().startswith(tuple("=+-@＝"))


@pytest.mark.parametrize("format_key", ["csv", "xlsx"])
def test_cancelled_table_leaves_no_file(session, output_directory, format_key):
    for _ in range(2):
        add_signed_visit(session, add_patient(session))
    iterator = ExportJob(
        session, ExportRequest(format_key=format_key, directory=output_directory)
    ).write_visits()
    next(iterator)
    iterator.close()
    assert list(output_directory.iterdir()) == []
