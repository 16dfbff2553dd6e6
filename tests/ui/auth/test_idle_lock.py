import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLineEdit

from tests.records.factories import PASSWORD, FakeClock, create_test_session
from tests.ui.widget_helpers import ENTER, press_keys, show_widget, wait_until_idle
from tongue_station.domain.clinic import ClinicSettings
from tongue_station.ui.auth.idle_lock import IdleLock


@pytest.fixture
def lock_setup(qtbot, tmp_path):
    clock, content = FakeClock(), QLineEdit("half a note")
    with create_test_session(tmp_path, clock=clock) as session:
        session.settings.set_clinic(ClinicSettings(idle_minutes=3))
        yield show_widget(qtbot, IdleLock(session, content)), content, clock


def submit_password(qtbot, lock, password):
    lock.activateWindow()
    qtbot.waitUntil(lock.unlock_form.password.hasFocus)
    press_keys(qtbot, password, ENTER)
    wait_until_idle(qtbot, lock)


def test_timeout_locks_and_unlock_restores_content_and_dialogs(qtbot, lock_setup):
    lock, content, clock = lock_setup
    dialog = QDialog(content)
    clock.advance_time(minutes=2)
    QTest.keyClick(lock.windowHandle(), Qt.Key.Key_Shift)
    dialog.open()
    clock.advance_time(minutes=2)
    lock.check_timeout()
    assert not lock.locked
    clock.advance_time(minutes=1)
    lock.check_timeout()
    assert (lock.locked, content.isVisible(), dialog.isVisible()) == (True, False, False)
    submit_password(qtbot, lock, "not the password")
    assert lock.locked
    submit_password(qtbot, lock, PASSWORD)
    assert (content.isVisible(), dialog.isVisible(), content.text()) == (True, True, "half a note")
    assert dialog.isModal()


def test_first_key_after_system_sleep_locks_and_is_discarded(lock_setup):
    lock, content, clock = lock_setup
    clock.advance_time(hours=8)
    QTest.keyClick(lock.windowHandle(), "x")
    assert (lock.locked, content.text()) == (True, "half a note")


def test_locking_rejects_a_blocking_dialog(qtbot, lock_setup):
    lock, content, _ = lock_setup
    dialog = QDialog(content)
    QTimer.singleShot(0, lock.lock_screen)
    assert dialog.exec() == QDialog.DialogCode.Rejected
    submit_password(qtbot, lock, PASSWORD)
    assert (lock.locked, dialog.isVisible()) == (False, False)
