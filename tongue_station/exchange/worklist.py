"""The modality worklist query, and the parsing of its responses."""

import re
from contextlib import suppress
from datetime import date

from pydicom import Dataset
from pydicom.charset import convert_encodings, decode_bytes
from pydicom.valuerep import TEXT_VR_DELIMS

from tongue_station.domain.pacs import PacsSettings, WorklistItem
from tongue_station.domain.patient import MIN_BIRTH_DATE, PatientDetails, Sex
from tongue_station.errors import RecordError
from tongue_station.exchange.dicom import SEX_CODES, format_person_name, make_dataset
from tongue_station.i18n import tr

_RETURN_KEYS = (
    "PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate", "PatientSex",
    "StudyInstanceUID", "AccessionNumber", "ReferringPhysicianName", "RequestedProcedureID",
    "RequestedProcedureDescription",
)  # fmt: skip
_DEFAULT_CHARACTER_SETS = {"", "ISO_IR 6", "ISO 2022 IR 6"}
_GB2312_ESCAPES = re.compile(rb"\x1b\$\)A|\x1b\(B")


def build_worklist_query(settings: PacsSettings, day: date) -> Dataset:
    """Return the C-FIND identifier for the procedures of the configured modality on `day`."""
    step = make_dataset(
        Modality=settings.modality,
        ScheduledStationAETitle=settings.title if settings.own_orders_only else "",
        ScheduledProcedureStepStartDate=f"{day:%Y%m%d}",
        ScheduledProcedureStepStartTime="",
        ScheduledProcedureStepDescription="",
        ScheduledProcedureStepID="",
    )
    return make_dataset(
        SpecificCharacterSet="ISO_IR 192",
        ScheduledProcedureStepSequence=[step],
        **dict.fromkeys(_RETURN_KEYS, ""),
    )


def parse_worklist_response(
    response: Dataset, default_encoding: str, today: date
) -> tuple[PatientDetails, WorklistItem]:
    """Parse a C-FIND response whose elements are still undecoded.

    `default_encoding` applies if it declares no character set. Raises `RecordError` if its text
    is invalid in that encoding.
    """
    step = next(iter(response.get("ScheduledProcedureStepSequence") or ()), Dataset())
    declared = response.get("SpecificCharacterSet") or ""
    character_sets = [declared] if isinstance(declared, str) else list(declared)

    def get_text(keyword: str) -> str:
        elements = (source.get_item(keyword) for source in (response, step) if keyword in source)
        data = next((element.value for element in elements if element.value), b"")
        return _decode_text(data, character_sets, default_encoding).strip("\0 ")

    birth_date = None
    with suppress(ValueError):
        birth_date = date.fromisoformat(get_text("PatientBirthDate"))
    if birth_date and not MIN_BIRTH_DATE < birth_date <= today:
        birth_date = None  # a placeholder for an unknown date: 00010101, 19000101, 99991231
    time = re.match(r"(\d\d):?(\d\d)", get_text("ScheduledProcedureStepStartTime"))
    sex = next(
        (sex for sex, code in SEX_CODES.items() if code == get_text("PatientSex")), Sex.UNKNOWN
    )
    name, number = get_text("PatientName"), get_text("PatientID")
    return (
        PatientDetails(
            name=format_person_name(name), number=number, sex=sex, birth_date=birth_date
        ),
        WorklistItem(
            study_uid=get_text("StudyInstanceUID"),
            time=f"{time[1]}:{time[2]}" if time else "",
            description=get_text("RequestedProcedureDescription")
            or get_text("ScheduledProcedureStepDescription"),
            accession=get_text("AccessionNumber"),
            procedure_id=get_text("RequestedProcedureID"),
            step_id=get_text("ScheduledProcedureStepID"),
            referrer=get_text("ReferringPhysicianName"),
            patient_name=name,
            issuer=get_text("IssuerOfPatientID"),
            patient_id=number,
        ),
    )


def _decode_text(data: bytes, character_sets: list[str], default_encoding: str) -> str:
    try:
        if set(character_sets) <= _DEFAULT_CHARACTER_SETS:
            return data.decode(default_encoding)
        if "ISO 2022 IR 58" in character_sets:
            # pydicom leaves this set's escape sequences in the text. GB18030 includes GB2312.
            return _GB2312_ESCAPES.sub(b"", data).decode("gb18030")
    except UnicodeDecodeError as error:
        message = tr(
            "An entry is not valid {encoding} text. Check the worklist's character set.",
            encoding=error.encoding,
        )
        raise RecordError(message) from error
    return decode_bytes(data, convert_encodings(character_sets), TEXT_VR_DELIMS)
