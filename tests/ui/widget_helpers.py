"""pytest-qt helpers that drive a single page with key presses and clicks."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit

from tongue_station.ui.widgets.forms import ConfirmationDialog
from tongue_station.ui.worker import Worker

ENTER, DOWN, TAB = Qt.Key.Key_Return, Qt.Key.Key_Down, Qt.Key.Key_Tab


def show_widget(qtbot, widget):
    """Show and activate `widget`, wait for its jobs and return it."""
    qtbot.addWidget(widget)
    widget.resize(1366, 650)
    with qtbot.waitActive(widget):
        widget.show()
        widget.activateWindow()
    wait_until_idle(qtbot, widget)
    return widget


def wait_until_idle(qtbot, widget):
    """Wait until no worker under `widget` has a pending job."""
    qtbot.waitUntil(lambda: not any(w.busy for w in widget.findChildren(Worker)), timeout=60_000)


def press_keys(qtbot, *keys):
    """Send each key, or each character of a string, to the widget focused at that time."""
    for key in keys:
        for stroke in key if isinstance(key, str) else [key]:
            qtbot.keyClick(QApplication.focusWidget(), stroke)


def click_button(qtbot, button):
    """Click `button`, which must be visible and enabled, and wait for its window's jobs."""
    assert button.isVisible()
    assert button.isEnabled()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    wait_until_idle(qtbot, button.window())


def find_dialog(parent):
    """Return the only visible confirmation dialog under `parent`."""
    (dialog,) = (child for child in parent.findChildren(ConfirmationDialog) if child.isVisible())
    return dialog


def submit_dialog(qtbot, parent, *texts):
    """Fill the open dialog's line edits with `texts` and submit; return its error or ""."""
    dialog = find_dialog(parent)
    for field, text in zip(dialog.findChildren(QLineEdit), texts, strict=True):
        field.setText(text)
    errors = [""]
    dialog.submit_button.click()
    errors.append(dialog.notice.text())
    dialog.worker.failed.connect(errors.append)
    wait_until_idle(qtbot, parent)
    return errors[-1]
