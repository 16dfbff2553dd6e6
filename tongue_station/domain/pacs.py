"""PACS connection settings, modality worklist items and the state of sent instances."""

import re
from dataclasses import dataclass
from enum import StrEnum

from tongue_station.domain import schemas
from tongue_station.errors import RecordError
from tongue_station.i18n import tr


@schemas.PEER.register
@dataclass(frozen=True)
class DicomPeer:
    """The network address of a remote DICOM service."""

    host: str
    port: int
    title: str
    """The peer's application entity (AE) title."""


@schemas.PACS_SETTINGS.register
@dataclass(frozen=True, kw_only=True)
class PacsSettings:
    """Connection settings for the archive and the modality worklist."""

    title: str = "TONGUE"
    """This station's AE title."""
    archive: DicomPeer | None = None
    worklist: DicomPeer | None = None
    modality: str = "XC"
    own_orders_only: bool = False
    tls: bool = True
    authority: str = ""
    """Path of a PEM file of trusted CA certificates; empty for the system trust store."""
    certificate: str = ""
    key: str = ""
    encoding: str = "gb18030"
    """The codec of worklist responses that declare no character set."""

    def validate_fields(self) -> None:
        """Raise `RecordError` if an AE title, host, port or the modality is invalid."""
        peers = [peer for peer in (self.archive, self.worklist) if peer]
        for title in (self.title, *(peer.title for peer in peers)):
            if not re.fullmatch(r"(?! )[ -\[\]-~]{1,16}", title):
                raise RecordError(tr("An AE title has 1 to 16 Latin letters, digits or signs."))
        if not all(re.fullmatch(r"[\w.:-]+", p.host) and 0 < p.port < 65536 for p in peers):
            raise RecordError(tr("Enter the server's name or IP address alone, and its port."))
        if not re.fullmatch("[A-Z0-9_]{1,16}", self.modality):
            raise RecordError(tr("A modality is a short code in capitals, such as XC."))


@schemas.WORKLIST_ITEM.register
@dataclass(frozen=True, kw_only=True)
class WorklistItem:
    """A scheduled procedure, with the identifiers that its DICOM objects must include."""

    study_uid: str
    time: str = ""
    """Scheduled time as HH:MM."""
    description: str = ""
    accession: str = ""
    procedure_id: str = ""
    step_id: str = ""
    referrer: str = ""
    patient_name: str = ""
    """The name as received from the PACS, with DICOM separators."""
    issuer: str = ""
    patient_id: str = ""
    """The Patient ID as received, which can differ from the local number. Empty in format 1."""


@dataclass(frozen=True)
class StudyContext:
    """What a visit's DICOM instances need besides its record."""

    revision: str = ""
    """Enters every instance UID; changes when the patient's details change."""
    report_revision: str = ""
    """Enters the report's UID; changes when its content changes."""
    appointment: WorklistItem | None = None
    registration: WorklistItem | None = None
    """The item with the patient's ID at the hospital: `appointment`, or else an earlier one."""


@schemas.INSTANCE_REFERENCE.register
@dataclass(frozen=True, kw_only=True)
class InstanceReference:
    """The identifiers under which an instance was sent, which a rejection note must repeat.

    Format 1 did not store `sop_class`, `series_uid` or a derived `study_uid`; they are then empty.
    """

    uid: str
    sop_class: str = ""
    series_uid: str = ""
    study_uid: str = ""
    accession: str = ""
    patient_id: str = ""
    patient_name: str = ""
    issuer: str = ""
    report_number: int = 0
    """The report's Instance Number when it was sent; 0 for a photo."""


class DeliveryState(StrEnum):
    """The state of an instance at the archive. The values are stored."""

    PENDING = "pending"
    """Sent without an acknowledgement, so the archive may have it."""
    STORED = "stored"
    OBSOLETE = "obsolete"
    """It has the wrong patient or photo, or an undone amendment; a rejection note is due."""
    REJECTED = "rejected"
    """The archive stored the rejection note, which does not prove that it applied it."""
    NOTE_REFUSED = "note_refused"
    NOTE_CANCELLED = "note_cancelled"
    """The patient was erased before the rejection note, which needs their number, was sent."""
