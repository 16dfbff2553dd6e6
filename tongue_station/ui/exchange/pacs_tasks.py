"""PACS tasks that need a user: choosing an appointment, and confirming a removal."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit

from tongue_station.domain.pacs import DeliveryState, InstanceReference, WorklistItem
from tongue_station.domain.patient import Patient
from tongue_station.domain.visit_record import format_field
from tongue_station.errors import StationError
from tongue_station.i18n import tr
from tongue_station.records.repositories.pacs import OutboxEntry, RemovalTask
from tongue_station.records.session import Session
from tongue_station.ui.widgets.forms import ConfirmationDialog, Form, create_combo_box
from tongue_station.ui.widgets.theme import create_label


def format_outbox_state(entry: OutboxEntry) -> str:
    """Return the translated reason for which `entry` is still queued."""
    if entry.needs_appointment:
        return tr("Choose the appointment")
    return entry.last_error or tr("Waiting")


def format_removal_state(task: RemovalTask) -> str:
    """Return the translated state of the rejection note of `task`."""
    if task.state == DeliveryState.REJECTED:
        return tr("Rejection note sent. Check that it took effect.")
    if task.state == DeliveryState.NOTE_REFUSED:
        return tr("Rejection note refused. Remove them by hand.")
    if task.state == DeliveryState.NOTE_CANCELLED:
        return tr("No rejection note: the patient was erased. Remove the objects by hand.")
    return tr("Rejection note not sent yet.")


def open_appointment_dialog(
    page: Form, session: Session, visit_id: int, on_success: Callable[[object], object]
) -> None:
    """Ask which of the patient's appointments of that day the signed visit belongs to."""

    def show_dialog(result: tuple[Patient, list[WorklistItem]]) -> None:
        patient, items = result
        options = [(f"{i.time}  {i.description}  {i.accession}", i.study_uid) for i in items]
        box = create_combo_box([*options, (tr("No appointment"), "")])
        box.setPlaceholderText(tr("Choose the appointment"))
        box.setCurrentIndex(-1)

        def create_job() -> Callable[[], None]:
            if box.currentIndex() < 0:
                raise StationError(tr("Choose the appointment"))
            return partial(session.pacs.assign_appointment, visit_id, box.currentData())

        message = tr(
            "{name} ({number}) had several appointments on the day of visit {visit}.",
            name=patient.name,
            number=patient.number,
            visit=visit_id,
        )
        parts = [create_label(message, wrap=True), box]
        ConfirmationDialog(page, tr("Send"), parts, create_job, on_success)

    page.worker.submit_job(partial(session.pacs.list_appointments, visit_id), show_dialog)


def open_removal_dialog(
    page: Form, session: Session, task: RemovalTask, on_success: Callable[[object], object]
) -> None:
    """Show the identifiers of the obsolete instances, and ask whether they are removed."""

    def show_dialog(references: list[InstanceReference]) -> None:
        lines: dict[str, list[str]] = {}
        for reference in references:
            if reference.uid in task.uids:
                lines.setdefault(_format_study(reference), []).append(reference.uid)
        text = "\n\n".join("\n".join([study, *uids]) for study, uids in lines.items())
        message = tr(
            "These objects were sent before a photo was moved or the patient's details were "
            "corrected. Have the PACS's administrator confirm that they are no longer shown."
        )
        details = QPlainTextEdit(text, readOnly=True)
        details.setFixedHeight(180)
        job = partial(session.pacs.complete_removal_task, task)
        parts = [create_label(message, wrap=True), details]
        ConfirmationDialog(page, tr("They are removed"), parts, lambda: job, on_success, "")

    page.worker.submit_job(partial(session.pacs.list_instances, task.visit_id), show_dialog)


def _format_study(reference: InstanceReference) -> str:
    fields = (
        (tr("Patient number"), reference.patient_id),
        (tr("Name"), reference.patient_name),
        (tr("Accession number"), reference.accession),
        ("Study Instance UID", reference.study_uid),
    )
    lines = [format_field(name, value) for name, value in fields if value]
    return "\n".join([*lines, format_field("SOP Instance UID", "")])
