"""IHE IOCM rejection notes, which tell an archive to stop showing instances."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import (
    EncapsulatedPDFStorage,
    ExplicitVRLittleEndian,
    KeyObjectSelectionDocumentStorage,
)

from tongue_station.domain.pacs import InstanceReference
from tongue_station.exchange.deidentification import IdentifierFactory
from tongue_station.exchange.dicom import format_uid, make_code, make_dataset, make_verbatim_dataset

_SERIES_NUMBER = 9


def group_by_study(references: Iterable[InstanceReference]) -> Iterator[list[InstanceReference]]:
    """Yield the groups of `references` that share a study and patient, and so one note."""
    groups = defaultdict(list)
    for reference in references:
        groups[replace(reference, uid="", sop_class="", series_uid="", report_number=0)].append(
            reference
        )
    yield from groups.values()


def build_rejection_note(
    references: Sequence[InstanceReference],
    identifiers: IdentifierFactory,
    study_time: datetime,
    timestamp: datetime,
) -> Dataset:
    """Return a Key Object Selection that rejects one group of `group_by_study` for patient safety.

    The note belongs to the study and patient under which the instances were sent.
    """
    first, uids = references[0], sorted(reference.uid for reference in references)
    timestamp = timestamp.astimezone(study_time.tzinfo)
    series = defaultdict(list)
    for reference in references:
        series[reference.series_uid].append(_make_sop_reference(reference))
    evidence = make_verbatim_dataset(StudyInstanceUID=first.study_uid)
    evidence.ReferencedSeriesSequence = [
        make_dataset(SeriesInstanceUID=uid, ReferencedSOPSequence=items)
        for uid, items in series.items()
    ]
    note = make_dataset(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=KeyObjectSelectionDocumentStorage,
        SOPInstanceUID=format_uid(identifiers.derive_uuid("rejection", uids)),
        SeriesInstanceUID=format_uid(identifiers.derive_uuid("rejection series", uids)),
        PatientBirthDate=None,
        PatientSex=None,
        StudyDate=f"{study_time:%Y%m%d}",
        StudyTime=f"{study_time:%H%M%S}",
        StudyID=None,
        ReferringPhysicianName=None,
        Modality="KO",
        SeriesNumber=_SERIES_NUMBER,
        ReferencedPerformedProcedureStepSequence=[],
        Manufacturer="Tongue Station",
        InstanceNumber=1,
        ContentDate=f"{timestamp:%Y%m%d}",
        ContentTime=f"{timestamp:%H%M%S}",
        CurrentRequestedProcedureEvidenceSequence=[evidence],
        ValueType="CONTAINER",
        ConceptNameCodeSequence=[make_code("113037", "DCM", "Rejected for Patient Safety Reasons")],
        ContinuityOfContent="SEPARATE",
        ContentTemplateSequence=[make_dataset(MappingResource="DCMR", TemplateIdentifier="2010")],
        ContentSequence=[
            make_dataset(
                RelationshipType="CONTAINS",
                ValueType="COMPOSITE" if reference.sop_class == EncapsulatedPDFStorage else "IMAGE",
                ReferencedSOPSequence=[_make_sop_reference(reference)],
            )
            for reference in references
        ],
    )
    note.update(
        make_verbatim_dataset(
            StudyInstanceUID=first.study_uid,
            AccessionNumber=first.accession,
            PatientID=first.patient_id,
            PatientName=first.patient_name,
            IssuerOfPatientID=first.issuer,
        )
    )
    note.file_meta = FileMetaDataset(make_dataset(TransferSyntaxUID=ExplicitVRLittleEndian))
    return note


def _make_sop_reference(reference: InstanceReference) -> Dataset:
    return make_dataset(
        ReferencedSOPClassUID=reference.sop_class, ReferencedSOPInstanceUID=reference.uid
    )
