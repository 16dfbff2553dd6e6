"""Choosing sheets and columns in the import tab and the study page."""

from tests.records.conftest import clock, session, store_directory  # noqa: F401
from tests.records.factories import analyse_stub
from tests.ui.widget_helpers import click_button, show_widget
from tests.workflow.importing.workbooks import write_workbook
from tongue_station.ui.admin.importing import ImportTab
from tongue_station.ui.research import study_page


def choose_column(editor, key, index):
    editor.column_boxes[key].setCurrentIndex(index)
    editor.column_boxes[key].activated.emit(index)


def test_import_tab_asks_for_column_and_adds_sheet(qtbot, session, tmp_path):  # noqa: F811
    sheets = {
        "门诊": [["门诊号", "住院号", "姓名"], ["M1", "H1", "测试甲"]],
        "旧档": [["编号", "姓名"], ["A2", "测试乙"]],
    }
    tab = show_widget(qtbot, ImportTab(session, analyse_stub))
    tab.file.edit.setText(str(write_workbook(tmp_path / "list.xlsx", sheets)))
    click_button(qtbot, tab.submit_button)
    assert "Choose the column for patient_id" in tab.notice.text()
    assert tab.columns.column_boxes["patient_id"].currentIndex() == -1
    assert tab.columns.column_boxes["name"].currentText() == "C “姓名”"

    choose_column(tab.columns, "patient_id", 1)
    click_button(qtbot, tab.submit_button)
    assert "sheets are not read: 旧档" in tab.notice.text()
    assert tab.import_button.isEnabled()

    tab.columns.header_box.setCurrentIndex(1)
    tab.columns.read_box.click()
    assert not tab.import_button.isEnabled()
    click_button(qtbot, tab.submit_button)
    click_button(qtbot, tab.import_button)
    assert {patient.number for patient in session.patients.search_patients()} == {"H1", "A2"}

    tab.file.edit.setText("other.csv")
    assert (tab.columns.isVisible(), tab.columns.get_choices().indices) == (False, {})


def test_study_page_asks_for_patient_column(qtbot, session, tmp_path, monkeypatch):  # noqa: F811
    cohorts = []
    monkeypatch.setattr(study_page, "run_study", lambda cohort, **_: cohorts.append(cohort))
    rows = (f"V{index // 2},G{index // 20},40" for index in range(40))
    (path := tmp_path / "cohort.csv").write_text("\n".join(["volunteer,group,w", *rows]), "utf-8")
    page = show_widget(qtbot, study_page.StudyPage(session))
    page.source.setCurrentIndex(1)
    page.file.edit.setText(str(path))
    click_button(qtbot, page.submit_button)
    assert ("volunteer" in page.notice.text(), page.columns.isVisible()) == (True, True)

    choose_column(page.columns, "patient", 0)
    click_button(qtbot, page.submit_button)
    assert len({case.patient for case in cohorts[0].cases}) == 20
