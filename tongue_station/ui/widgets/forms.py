"""Input fields, and forms and dialogs that submit their work to a worker thread."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from tongue_station.errors import StationError
from tongue_station.i18n import tr
from tongue_station.ui.widgets.theme import (
    Action,
    ButtonRole,
    Notice,
    create_button,
    create_card,
    create_column,
    create_label,
    create_row,
)
from tongue_station.ui.worker import Worker


def create_form_layout(*rows: tuple[str, QWidget]) -> QFormLayout:
    """Lay out (label text, field) rows, and set each field's accessible name."""
    layout = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in rows:
        field.setAccessibleName(name)
        layout.addRow(create_label(name), field)
    return layout


def create_combo_box(options: Iterable[tuple[str, object]]) -> QComboBox:
    """Create a combo box of (text, data) items. Long texts do not widen the page."""
    combo_box = QComboBox(minimumContentsLength=8)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for name, value in options:
        combo_box.addItem(name, value)
    return combo_box


def create_encoding_box() -> QComboBox:
    """Create a combo box of CSV encodings; `currentData` is the codec name."""
    return create_combo_box(
        [
            ("UTF-8", "utf-8"),
            (tr("GB18030 (CSV from Chinese Excel)"), "gb18030"),
            ("Big5", "cp950"),
            ("UTF-16", "utf-16"),
            (tr("Western European (Windows-1252)"), "cp1252"),
        ]
    )


def create_centred_card(*items: QWidget | QLayout) -> QLayout:
    """Create a layout with one fixed-width card at its centre."""
    panel = create_card(*items)
    panel.setFixedWidth(540)
    return create_column(None, create_row(None, panel, None), None)


def create_spin_box(maximum: int) -> QSpinBox:
    """Create a spin box for integers from 1 to `maximum`."""
    spin_box = QSpinBox(minimum=1, maximum=maximum)
    spin_box.setFixedWidth(90)
    return spin_box


def create_password_field() -> QLineEdit:
    """Create a line edit that masks its text."""
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)


class PathField(QWidget):
    """Path input with a browse button: for a directory, or with `file_filter` a file."""

    def __init__(self, file_filter: str = "") -> None:
        super().__init__()
        self._file_filter = file_filter
        self.edit = QLineEdit()
        self.setLayout(create_row(self.edit, create_button(tr("Choose…"), self._browse_path)))
        self.setFocusProxy(self.edit)

    def get_path(self) -> Path:
        """Return the entered path; raise `StationError` if the field is empty."""
        if text := self.edit.text().strip().strip('"'):
            return Path(text).expanduser()
        raise StationError(tr("Choose a file.") if self._file_filter else tr("Choose a folder."))

    def _browse_path(self) -> None:
        if self._file_filter:
            path, _ = QFileDialog.getOpenFileName(self, "", self.edit.text(), self._file_filter)
        else:
            path = QFileDialog.getExistingDirectory(self, "", self.edit.text())
        if path:
            self.edit.setText(path)


class Form(QWidget):
    """Base class of forms. Enter clicks the focused button, or else `submit_button`.

    Jobs run on `worker`, and errors appear in `notice`.
    """

    def __init__(self, submit_text: str, role: ButtonRole = "primary") -> None:
        super().__init__()
        self.worker, self.notice = Worker(self), Notice()
        self.worker.failed.connect(self.notice.show_error)
        self.submit_button = self.bind_button(submit_text, self.submit_form, role)

    def bind_button(self, text: str, action: Action, role: ButtonRole = "") -> QPushButton:
        """Create a button that calls `action` through `try_action`."""
        return create_button(text, lambda: self.try_action(action), role)

    def submit_form(self) -> None:
        """Read the fields and submit the job to `worker`. May raise `StationError`."""
        raise NotImplementedError

    def try_action(self, action: Action) -> None:
        """Call `action` unless `worker` is busy, and show any `StationError` in `notice`."""
        if not self.worker.busy:
            self.notice.show_message("")
            try:
                action()
            except StationError as error:
                self.notice.show_error(str(error))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """On Enter, click the focused button or `submit_button`."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            focused = self.focusWidget()
            (focused if isinstance(focused, QPushButton) else self.submit_button).click()
        else:
            super().keyPressEvent(event)


class ConfirmationDialog(QDialog):
    """Window-modal dialog that confirms a rare or irreversible operation.

    `create_job` reads the fields and returns the job for the worker thread; `on_success` receives
    the job's result.
    """

    def __init__(
        self,
        parent: QWidget,
        submit_text: str,
        items: Iterable[QWidget | QLayout],
        create_job: Callable[[], Callable[[], Any]],
        on_success: Callable[[Any], object],
        role: ButtonRole = "primary",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(submit_text)
        self.setFixedWidth(560)
        self._create_job, self._on_success = create_job, on_success
        self.worker, self.notice = Worker(self), Notice()
        self.worker.failed.connect(self.notice.show_error)
        self.submit_button = create_button(submit_text, self._submit_form, role)
        self.cancel_button = create_button(tr("Cancel"), self.reject)
        layout = create_column(
            *items, self.notice, None, create_row(None, self.cancel_button, self.submit_button)
        )
        layout.setContentsMargins(18, 16, 18, 16)
        self.setLayout(layout)
        self.submit_button.setDefault(role == "primary")
        self.finished.connect(self.deleteLater)
        self.open()

    @override
    def event(self, event: QEvent) -> bool:
        """Fit the height to wrapped text, which Qt does not do for top-level windows."""
        needs_layout = event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show)
        if needs_layout and self.hasHeightForWidth():
            self.setFixedHeight(self.heightForWidth(self.width()))
        return super().event(event)

    @override
    def reject(self) -> None:
        """Close the dialog unless its job is running or `cancel_button` is disabled."""
        if self.cancel_button.isEnabled() and not self.worker.busy:
            super().reject()

    def _submit_form(self) -> None:
        self.notice.show_message("")
        try:
            if not self.worker.busy:
                self.worker.submit_job(self._create_job(), self._accept_result)
        except StationError as error:
            self.notice.show_error(str(error))

    def _accept_result(self, result: object) -> None:
        self.accept()
        self._on_success(result)


def create_tab_layout(*items: QWidget | QLayout | None, narrow: bool = False) -> QLayout:
    """Lay out a tab's content on one card: full size, or if `narrow` at the top left."""
    panel = create_card(*items)
    layout = create_column(panel)
    if narrow:
        panel.setFixedWidth(720)
        layout.addStretch()
    layout.setContentsMargins(12, 12, 12, 12)
    return layout
