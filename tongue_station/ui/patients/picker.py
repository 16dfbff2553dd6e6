"""A modal dialog for selecting a patient."""

from PySide6.QtWidgets import QDialog, QWidget

from tongue_station.domain.patient import Patient
from tongue_station.i18n import tr
from tongue_station.records.session import Session
from tongue_station.ui.patients.search import PatientSearchPanel
from tongue_station.ui.widgets.theme import create_button, create_column, create_row


class PatientPicker(QDialog):
    """Patient search dialog; `patient` holds the selection after it closes."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Choose a patient"))
        self.patient: Patient | None = None
        self.search = PatientSearchPanel(session, scan_fills_field=True)
        self.search.patient_selected.connect(self._accept_patient)
        choose_button = create_button(
            tr("Choose"), lambda: self._accept_patient(self.search.results.selected_item), "primary"
        )
        cancel_button = create_button(tr("Cancel"), self.reject)
        self.search.results.selection_changed.connect(
            lambda patient: choose_button.setEnabled(bool(patient))
        )
        for push_button in (choose_button, cancel_button, self.search.filter_button):
            push_button.setAutoDefault(False)
        layout = create_column(self.search, create_row(None, cancel_button, choose_button))
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.resize(620, 460)
        self.search.reload_results()
        self.search.focus_search()

    def _accept_patient(self, patient: Patient | None) -> None:
        self.patient = patient
        self.accept()


def pick_patient(session: Session, parent: QWidget) -> Patient | None:
    """Run the picker modally; return the selected patient, or None if cancelled."""
    picker = PatientPicker(session, parent)
    picker.exec()
    picker.deleteLater()
    return picker.patient
