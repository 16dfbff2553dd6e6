"""Progress bar and cancellation for background jobs."""

import threading

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from tongue_station.errors import StationError
from tongue_station.i18n import tr
from tongue_station.ui.widgets.theme import create_button, create_row

_STEP_COUNT = 500


class JobProgress(QWidget):
    """Progress bar with a Stop button. The job calls `report_progress` from its thread."""

    _step_changed = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._cancelled, self._step = threading.Event(), -1
        self._bar = QProgressBar()
        self.stop_button = create_button(tr("Stop"), self.cancel_job)
        self.setLayout(create_row(self._bar, self.stop_button))
        self._step_changed.connect(self._show_step)
        self.hide()

    def start_job(self) -> None:
        """Clear any cancellation and show an indeterminate bar."""
        self._cancelled.clear()
        self._step = -1
        self._bar.setRange(0, 0)
        self.show()

    def cancel_job(self) -> None:
        """Make the next call of `report_progress` raise."""
        self._cancelled.set()

    def report_progress(self, completed: int, total: int) -> None:
        """Update the bar from any thread; raise `StationError` if the job was cancelled."""
        if self._cancelled.is_set():
            raise StationError(tr("Stopped before the end."))
        if (step := _STEP_COUNT * completed // max(total, 1)) != self._step:
            self._step = step
            self._step_changed.emit(step)

    def _show_step(self, step: int) -> None:
        self._bar.setRange(0, _STEP_COUNT)
        self._bar.setValue(step)
