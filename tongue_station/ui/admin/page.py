"""The administration tabs, filtered by the signed-in account's permissions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from tongue_station.domain.roles import Permission
from tongue_station.i18n import tr
from tongue_station.records.session import Session
from tongue_station.ui.admin.accounts import AccountsTab, PasswordTab
from tongue_station.ui.admin.audit import AuditTab
from tongue_station.ui.admin.backups import BackupsTab
from tongue_station.ui.admin.clinic import ClinicTab
from tongue_station.ui.admin.importing import ImportTab
from tongue_station.workflow.importing.patient_import import AnalyseFrame


class AdminPage(QTabWidget):
    """Administration tabs. `analyse` runs on a worker thread, for imported photos."""

    backups_changed = Signal()

    def __init__(self, session: Session, analyse: AnalyseFrame) -> None:
        super().__init__()
        self.backups = BackupsTab(session)
        self.backups.changed.connect(self.backups_changed)
        self.addTab(self.backups, tr("Backups"))
        if session.has_permission(Permission.ADMINISTER):
            self.clinic, self.accounts = ClinicTab(session), AccountsTab(session)
            self.audit = AuditTab(session)
            self.addTab(self.clinic, tr("Clinic"))
            self.addTab(self.accounts, tr("Accounts"))
            self.addTab(self.audit, tr("Audit trail"))
        self.password = PasswordTab(session)
        self.addTab(self.password, tr("My password"))
        if session.has_permission(Permission.PATIENTS):
            self.importing = ImportTab(session, analyse)
            self.addTab(self.importing, tr("Import"))
