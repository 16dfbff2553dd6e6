"""The photos that a patient list names: reading them, and checking whose they are."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from tongue_station.domain.patient import ConsentPurpose, Patient, check_consent
from tongue_station.errors import RecordError
from tongue_station.i18n import tr
from tongue_station.imaging.files import read_photo
from tongue_station.imaging.pixels import CameraRgb
from tongue_station.records.session import Session
from tongue_station.text import fold_case
from tongue_station.workflow.importing.row_parser import ImportRow, resolve_photo_path
from tongue_station.workflow.importing.table_reader import TableRow, is_missing_value


@dataclass(frozen=True)
class NewPhoto:
    """A photo that is not yet stored for its patient."""

    frame: CameraRgb
    digest: bytes
    """The file's SHA-256."""
    captured_at: datetime


class ListedPhotos:
    """Reads the photos of one pass over a list, rejecting any that belong to two patients."""

    def __init__(self, session: Session, rows: Sequence[TableRow], base_directory: Path) -> None:
        self._session = session
        self._digests: dict[Path, bytes] = {}
        # Only files of equal size can be equal, so most files are hashed only when they are read.
        self._listings_by_size: dict[int, list[tuple[Path, str]]] = defaultdict(list)
        self._numbers_by_digest: dict[bytes, list[str]] = defaultdict(list)
        for row in rows:
            number, path = row.cells["patient_id"], resolve_photo_path(row, base_directory)
            if path and not is_missing_value(number):
                with suppress(OSError, ValueError):
                    self._listings_by_size[path.stat().st_size].append((path, number))

    def read_new_photo(self, parsed: ImportRow, patient: Patient | None) -> NewPhoto | None:
        """Return the row's photo, or None if it has none or `patient` already has it.

        Raises `StationError` if the photo is unreadable, undated or may be another patient's.
        """
        if (path := parsed.photo) is None:
            return None
        try:
            digest, size = self._compute_digest(path), path.stat().st_size
        except (OSError, ValueError) as error:
            message = tr("The photo {path} is missing or cannot be opened.", path=path)
            raise RecordError(message) from error
        owners = self._session.patients.list_by_import_digest(digest)
        if patient:
            if any(owner.id == patient.id for owner in owners):
                return None
            check_consent(patient, ConsentPurpose.CARE)
        frame, number = read_photo(path), _normalise_number(parsed.patient.number)
        other_number = self._find_other_listing(digest, size, number, patient)
        if other_number := other_number or self._find_stored_owner(frame, owners):
            raise RecordError(
                tr("The same photo is also given for patient {number}.", number=other_number)
            )
        captured_at = parsed.captured_at or _read_exif_time(path, self._session.now())
        if captured_at is None:
            raise RecordError(tr("The photo has no date. Give one in a visit_date column."))
        return NewPhoto(frame, digest, captured_at)

    def _compute_digest(self, path: Path) -> bytes:
        if path not in self._digests:
            with path.open("rb") as file:
                self._digests[path] = hashlib.file_digest(file, "sha256").digest()
        return self._digests[path]

    def _find_other_listing(
        self, digest: bytes, size: int, number: str, patient: Patient | None
    ) -> str | None:
        """Return the number of another patient whose row names an identical file."""
        for path, listed_number in self._listings_by_size.pop(size, ()):
            with suppress(OSError):
                self._numbers_by_digest[self._compute_digest(path)].append(listed_number)
        for other_number in self._numbers_by_digest[digest]:
            if _normalise_number(other_number) != number:
                other = self._session.patients.find_by_number(other_number)
                if not (patient and other and other.id == patient.id):  # merged records
                    return other_number
        return None

    def _find_stored_owner(self, frame: CameraRgb, owners: Sequence[Patient]) -> str | None:
        """Return the number of a patient who still has `frame`; a discarded photo is free again."""
        session = self._session
        for owner in owners:
            visits = session.visits.list_by_patient(owner.id)
            for capture in (c for visit in visits if visit.imported for c in visit.captures):
                if np.array_equal(session.captures.read_frame(capture.id), frame):
                    return owner.number
        return None


def _normalise_number(number: str) -> str:
    return fold_case(number).removesuffix(".0")


def _read_exif_time(photo: Path, now: datetime) -> datetime | None:
    """Return the EXIF capture time if it is after the year 2000 and not after `now`."""
    with suppress(OSError, ValueError, KeyError, OverflowError), Image.open(photo) as image:
        text = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        timestamp = datetime.strptime(str(text), "%Y:%m:%d %H:%M:%S").astimezone()
        if timestamp.year > 2000 and timestamp <= now:
            return timestamp
    return None
