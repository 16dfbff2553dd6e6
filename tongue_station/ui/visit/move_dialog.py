"""Confirmation of moving a photo to another patient."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tongue_station.domain.capture import Capture
from tongue_station.domain.patient import Patient
from tongue_station.domain.visit import Visit, VisitDetails
from tongue_station.i18n import tr
from tongue_station.records.session import Session
from tongue_station.ui.patients.confirmation_dialogs import create_patient_label
from tongue_station.ui.widgets.forms import ConfirmationDialog, create_form_layout
from tongue_station.ui.widgets.theme import Action, create_card, create_label


def confirm_move(
    session: Session,
    visit: Visit,
    capture: Capture,
    target: Patient,
    reason: str,
    parent: QWidget,
    on_success: Action,
) -> None:
    """Open a dialog that moves `capture`, and optionally the text of `visit`, to `target`."""
    is_last_photo = len(visit.captures) == 1
    details_box = QCheckBox(tr("Move the complaint, diagnosis and notes too"))
    details_box.setChecked(is_last_photo)
    reason_field = QLineEdit(reason)

    def create_job() -> Callable[[], Capture]:
        return partial(
            session.captures.move_capture,
            capture.id,
            target.id,
            reason=reason_field.text(),
            move_details=details_box.isChecked(),
        )

    card = create_card(create_label(tr("Move the photo to"), "muted"), create_patient_label(target))
    text_items = [details_box] if visit.details != VisitDetails() else []
    consequence = (
        tr("The signed report will be withdrawn.")
        if is_last_photo
        else tr("The signed report will be amended.")
    )
    signed_items = (
        (create_label(consequence, wrap=True), create_form_layout((tr("Reason"), reason_field)))
        if visit.signed_at
        else ()
    )
    items = card, *text_items, *signed_items
    ConfirmationDialog(parent, tr("Move"), items, create_job, lambda _: on_success(), "danger")
