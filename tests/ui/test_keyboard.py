"""Barcode scans and the foot switch, as key events sent to the window."""

from itertools import accumulate
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QApplication

from tests.records.factories import PASSWORD, add_capture, add_patient
from tests.ui.window_helpers import open_signed_in_window, open_temporary_station, select_patient
from tongue_station.ui.keyboard import Keystroke, decode_scan
from tongue_station.ui.patients.confirmation_dialogs import confirm_merge
from tongue_station.ui.patients.picker import PatientPicker


@pytest.fixture(scope="module")
def shared_driver(qapp, analysis_service):
    with (
        open_temporary_station(analysis_service) as station,
        open_signed_in_window(station) as driver,
    ):
        for number in ("1002", "MZ-20a7", "7", "20270107"):
            add_patient(driver.window.session, f"Test {number}", number=number)
        yield driver


@pytest.fixture
def driver(shared_driver):
    """The window, showing a new patient's visit that the next Enter would sign."""
    driver, session = shared_driver, shared_driver.window.session
    driver.window.activateWindow()
    driver.wait_until("the window", driver.window.isActiveWindow)
    driver.patient = add_patient(session, "Test Previous")
    capture = add_capture(session, driver.patient)
    driver.workspace.patients.visit_opened.emit(driver.patient, capture.visit_id)
    driver.wait_until_idle()
    driver.workspace.visit.review.canvas.view.setFocus()
    driver.visit = session.visits.get_visit(capture.visit_id)
    return driver


def assert_only_effect_is_open_patient(driver, number):
    driver.wait_until_idle()
    patient = driver.workspace.patient
    assert (patient and patient.number) == number
    assert driver.window.session.visits.list_by_patient(driver.patient.id) == [driver.visit]
    assert driver.workspace.capture.job is None
    assert "Start" in driver.workspace.capture.live_panel.primary_button.text()


@pytest.mark.parametrize(
    ("number", "suffix"),
    [
        ("1002", "\r"),
        ("MZ-20a7", "\r"),
        ("7", "\r"),
        ("1002", "\t"),
        ("1002", "\n"),
        ("1002", "\r\n"),
        ("1002", "\t\r"),
        ("20270107", ""),
    ],
)
def test_scan_on_a_visit_opens_the_patient_and_signs_nothing(driver, number, suffix):
    driver.scan_card(number, suffix)
    assert_only_effect_is_open_patient(driver, number)


def test_number_through_the_platform_event_path_does_not_reach_the_enter_shortcut(driver):
    for key in (Qt.Key.Key_1, Qt.Key.Key_0, Qt.Key.Key_0, Qt.Key.Key_2, Qt.Key.Key_Return):
        driver.press_key(key)
    driver.wait_until_idle()
    assert driver.workspace.patient != driver.patient
    assert driver.window.session.visits.list_by_patient(driver.patient.id) == [driver.visit]


def test_slow_scanner_opens_the_patient(driver):
    driver.type_text("MZ-20a7\r", interval_ms=120)
    assert_only_effect_is_open_patient(driver, "MZ-20a7")


@pytest.mark.parametrize("text", ["1002", " 1002 "])
def test_scan_on_the_underside_preview_takes_no_photo(driver, text):
    select_patient(driver, driver.patient)
    driver.workspace.capture.live_panel.underside_button.setChecked(True)
    driver.scan_card(text)
    assert_only_effect_is_open_patient(driver, "1002")


def test_scan_in_a_text_field_leaves_only_the_typed_text(driver):
    panel = driver.workspace.visit.review.panel
    panel.tabs.setCurrentIndex(panel.tabs.count() - 1)
    notes = panel.notes.fields["notes"]
    notes.setFocus()
    driver.type_text("Dose 1002\r")
    driver.scan_card("MZ-20a7")
    driver.wait_until_idle()
    visit = driver.window.session.visits.get_visit(driver.visit.id)
    assert (visit.details.notes, visit.signed_at) == ("Dose 1002", None)
    assert driver.workspace.patient.number == "MZ-20a7"


@pytest.mark.parametrize("number", ["9999", "MZ"])
def test_unknown_card_closes_the_previous_patient(driver, number):
    driver.scan_card(number)
    assert_only_effect_is_open_patient(driver, None)
    assert f"Nobody has the number {number}" in driver.workspace.patients.search.notice.text()


def test_scan_replaces_a_typed_query(driver):
    driver.press_key(Qt.Key.Key_F1)
    driver.type_text("Te")
    driver.scan_card("1002")
    assert_only_effect_is_open_patient(driver, "1002")


def test_remainder_of_a_scan_after_an_input_method_opens_nobody(driver, monkeypatch):
    monkeypatch.setattr("tongue_station.ui.keyboard.time", SimpleNamespace(monotonic=lambda: 1.0))
    driver.press_key(Qt.Key.Key_F1)
    commit = QInputMethodEvent()
    commit.setCommitString("门诊")  # the card "MZ11002", whose first digit selects a candidate
    QApplication.sendEvent(QApplication.focusWidget(), commit)
    driver.scan_card("1002")
    assert_only_effect_is_open_patient(driver, None)


def test_scan_does_not_answer_a_confirmation(driver):
    session = driver.window.session
    source = session.patients.find_by_number("7")
    confirm_merge(session, driver.patient, source, driver.workspace, lambda: None)
    driver.wait_until("the dialog", lambda: QApplication.activeWindow() is not driver.window)
    dialog = QApplication.activeModalWidget()
    dialog.submit_button.setFocus()
    driver.scan_card("1002")
    assert_only_effect_is_open_patient(driver, driver.patient.number)
    assert (dialog.isVisible(), session.patients.find_by_number("7")) == (True, source)
    dialog.reject()


def test_scan_in_the_patient_picker_searches_without_choosing(driver):
    picker = PatientPicker(driver.window.session, driver.workspace)
    picker.open()
    driver.wait_until("the picker", picker.search.field.hasFocus)
    driver.scan_card("1002")
    driver.wait_until_idle()
    assert (picker.isVisible(), picker.search.field.text()) == (True, "1002")
    driver.press_enter()
    driver.wait_until_idle()
    assert picker.patient.number == "1002"


def test_scan_fills_the_number_of_a_new_patient_without_saving(driver):
    driver.press_key(Qt.Key.Key_F1)
    driver.press_key(Qt.Key.Key_N, Qt.KeyboardModifier.ControlModifier)
    editor = driver.workspace.patients.editor
    driver.type_text("Test New")
    driver.scan_card("1002")
    assert "ignored" in driver.workspace.status_bar.currentMessage()
    driver.type_text("\t\t\t")
    driver.scan_card("5005")
    driver.wait_until_idle()
    assert (editor.name.text(), editor.number.text()) == ("Test New", "5005")
    assert driver.window.session.patients.find_by_number("5005") is None
    driver.press_key(Qt.Key.Key_Escape)


def test_scan_on_the_lock_screen_is_not_a_password_attempt(driver):
    lock = driver.window.idle_lock
    lock.lock_screen()
    driver.scan_card("1002")
    assert_only_effect_is_open_patient(driver, driver.patient.number)
    assert (lock.unlock_form.password.text(), driver.get_errors()) == ("", [])
    driver.type_text(f"{PASSWORD}\r")
    driver.wait_until("the workspace", lambda: not lock.locked)


def test_held_foot_switch_does_not_activate_a_list_row(driver):
    driver.press_key(Qt.Key.Key_F1)
    driver.wait_until_idle()
    driver.workspace.patients.daily_lists.today.setFocus(Qt.FocusReason.TabFocusReason)
    modifier = Qt.KeyboardModifier.NoModifier
    event = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, modifier, "\r", True)
    QApplication.sendEvent(driver.window.windowHandle(), event)
    assert driver.workspace.patients.isVisible()


def decode_text(text, gaps_ms, *, in_text_field):
    *timestamps, end_ms = accumulate(gaps_ms[: len(text)], initial=0)
    history = list(map(Keystroke, timestamps, text, strict=True))
    return decode_scan(history, end_ms, in_text_field=in_text_field)


@given(st.text("0123456789", min_size=3, max_size=12), st.data(), st.booleans())
def test_stalled_scan_is_never_decoded_as_part_of_its_number(number, data, in_text_field):
    gaps_ms = data.draw(st.lists(st.sampled_from([1, 8, 30, 250]), min_size=12, max_size=12))
    expected = {number, ""} if in_text_field else {number}
    assert decode_text(number, gaps_ms, in_text_field=in_text_field) in expected


@given(st.text("ab 12", max_size=12), st.lists(st.integers(60, 900), min_size=12, max_size=12))
def test_typing_in_a_text_field_is_never_a_scan(text, gaps_ms):
    assert decode_text(text, gaps_ms, in_text_field=True) == ""
