import io
from datetime import date

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageCms

from tests.exchange.external_tools import extract_pdf_text, run_dciodvfy
from tests.exchange.visits import (
    SPECIAL_NAMES,
    add_capture,
    add_signed_visit,
    export_files,
    grant_research_consent,
    render_photo,
)
from tests.records.factories import add_patient
from tongue_station.domain.clinic import ClinicSettings
from tongue_station.domain.pacs import WorklistItem
from tongue_station.domain.patient import Sex
from tongue_station.domain.visit import VisitDetails
from tongue_station.exchange.dicom import format_person_name
from tongue_station.workflow.exporting.export_job import (
    DeidentificationMode,
    ExportJob,
    ExportRequest,
)


def test_photo_and_report_belong_to_one_study(session, output_directory):
    patient = add_patient(session, "欧阳娜娜", sex=Sex.FEMALE, birth_date=date(2000, 6, 15))
    add_signed_visit(session, patient)

    photo, report = map(pydicom.dcmread, export_files(session, "dicom", output_directory))

    assert photo.SOPClassUID == "1.2.840.10008.5.1.4.1.1.77.1.4"
    assert report.SOPClassUID == "1.2.840.10008.5.1.4.1.1.104.1"
    assert photo.StudyInstanceUID == report.StudyInstanceUID
    assert (photo.SpecificCharacterSet, photo.PatientName) == ("ISO_IR 192", "欧阳娜娜")
    assert (photo.PatientSex, photo.PatientBirthDate, photo.PatientAge) == ("F", "20000615", "025Y")
    assert np.array_equal(photo.pixel_array, render_photo()[0])
    assert photo.ICCProfile[12:24] == b"scnrRGB XYZ "
    source, srgb = io.BytesIO(photo.ICCProfile), ImageCms.createProfile("sRGB")
    converted = ImageCms.profileToProfile(Image.fromarray(photo.pixel_array), source, srgb)
    assert np.abs(np.array(converted, int) - render_photo()[0]).max() <= 1
    assert report.VerificationFlag == "VERIFIED"
    assert "欧阳娜娜" in extract_pdf_text(report.EncapsulatedDocument)


@pytest.mark.parametrize("mode", [DeidentificationMode.NAMED, DeidentificationMode.DEIDENTIFIED])
def test_dciodvfy_finds_no_error(session, output_directory, mode):
    session.settings.set_clinic(ClinicSettings(name="测试\\诊所" * 30))
    patient = add_patient(session, "测试患者" * 40, birth_date=date(1980, 3, 5))
    item = WorklistItem(
        study_uid="2.25.1", accession="A1", procedure_id="P1", step_id="S1", issuer="H"
    )
    session.pacs.set_worklist([(patient.id, item)])
    add_capture(session, patient, view="underside", profile=None, size=(161, 121))
    visit = add_signed_visit(session, patient, simulated=True)
    session.visits.set_details(visit.id, VisitDetails(notes="x"), reason="Amended")
    add_capture(session, add_patient(session, " ".join(SPECIAL_NAMES), number="=1+1^2"))
    session.patients.merge_patients(patient.id, add_patient(session).id)
    grant_research_consent(session)

    results = [
        run_dciodvfy(path) for path in export_files(session, "dicom", output_directory, mode=mode)
    ]

    assert [error for _, errors in results for error in errors] == []
    assert {name for names, _ in results for name in names} == {
        "VLPhotographicImage",
        "EncapsulatedPDF",
    }


def test_dciodvfy_detects_missing_patient_id(session, output_directory):
    add_signed_visit(session, add_patient(session))
    path, _ = export_files(session, "dicom", output_directory)
    invalid = pydicom.dcmread(path)
    del invalid.PatientID
    invalid.save_as(path)
    assert run_dciodvfy(path)[1]


def test_delimiters_do_not_split_patient_name(session, output_directory):
    for name in SPECIAL_NAMES:
        session.visits.sign_visit(session.visits.start_visit(add_patient(session, name).id).id)
    names = [
        pydicom.dcmread(path).PatientName
        for path in export_files(session, "dicom", output_directory)
    ]
    to_ascii = str.maketrans("＼＾＝", "\\^=")
    assert [name.family_name.translate(to_ascii) for name in names] == SPECIAL_NAMES


def test_overlong_patient_number_is_rejected_not_truncated(session, output_directory):
    add_signed_visit(session, add_patient(session, number="9" * 65))
    (result,) = ExportJob(
        session, ExportRequest(format_key="dicom", directory=output_directory)
    ).write_visits()
    assert "64 bytes" in result.error
    assert list(output_directory.iterdir()) == []


def test_uids_change_only_with_content(session, output_directory):
    def export_uids():
        return [
            pydicom.dcmread(path).SOPInstanceUID
            for path in export_files(session, "dicom", output_directory)
        ]

    capture = add_capture(session, add_patient(session))
    draft = export_uids()
    session.visits.sign_visit(capture.visit_id)
    signed = export_uids()
    assert signed == export_uids()
    session.captures.set_labels(capture.id, {"fissures": "light"}, reason="Looked again")
    photos, reports = zip(draft, signed, export_uids(), strict=True)
    assert (len(set(photos)), len(set(reports))) == (1, 3)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("Doe^Jane^Q^Dr^Jr", "Jane Q Doe"),
        ("Zhang^San=张^三", "张三"),
        ("Doe^Jane=^", "Jane Doe"),
        ("欧阳娜娜", "欧阳娜娜"),
        ("", ""),
    ],
)
def test_worklist_names_are_formatted_for_display(stored, expected):
    assert format_person_name(stored) == expected
