"""A format-1 backup restores, and every value in it is read back."""

import json
import shutil
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path

import pytest

from tests.compatibility.fixtures import FIXTURE_DIRECTORY, PASSWORD, USER_NAME, read_fixture_json
from tongue_station.calibration.profile import SRGB, ColourProfile
from tongue_station.domain.findings import Findings, Prediction
from tongue_station.domain.pacs import DicomPeer, PacsSettings, WorklistItem
from tongue_station.domain.patient import ConsentPurpose, Sex
from tongue_station.domain.roles import Role
from tongue_station.domain.visit import VisitDetails
from tongue_station.imaging.files import read_mask, read_photo
from tongue_station.records.backup.restore import restore_backup
from tongue_station.records.session import sign_in
from tongue_station.workflow.capture.analysis_service import AnalysisService
from tongue_station.workflow.research import site_models

EXPECTED = read_fixture_json("expected.json")
BACKUP_TIME = datetime.fromisoformat("2026-03-05T09:10+08:00")


def parse_expected_findings(column_name):
    """Build the findings recorded for `column_name` without the deserialiser under test."""
    document = json.loads(EXPECTED["documents"][column_name])
    predictions = {
        key: Prediction(value["label"], value["scores"], value["uncertain"])
        for key, value in document["judgements"].items()
    }
    return Findings(
        predictions,
        document["features"],
        {region: tuple(colour) for region, colour in document["lab"].items()},
        document["mm_per_pixel"],
        document["models"],
        document["measures"],
    )


def test_recovery_key_restores_the_backup(backup_directory, tmp_path):
    result = restore_backup(backup_directory, tmp_path / "records", None, EXPECTED["recovery_key"])
    assert result.created_at == BACKUP_TIME
    assert (result.report.ok, result.report.patient_count, result.report.capture_count) == (
        True,
        4,
        2,
    )


def test_accounts_keep_their_passwords_and_roles(store_directory):
    for user_name, role in {
        "admin": Role.ADMINISTRATOR,
        "clinician": Role.CLINICIAN,
        "technician": Role.TECHNICIAN,
    }.items():
        with sign_in(store_directory, user_name, PASSWORD) as session:
            assert session.account.role == role


def test_patients_are_preserved(session):
    patient = session.patients.find_by_number("007")
    assert (patient.name, patient.notes) == ("测试患者甲", "Test note")
    assert patient.birth_date == date(1980, 3, 5)
    assert patient.consents == {
        ConsentPurpose.CARE: True,
        ConsentPurpose.RESEARCH: True,
        ConsentPurpose.TRAINING: False,
    }
    assert {patient.number: patient.sex for patient in session.patients.search_patients()} == {
        "007": Sex.FEMALE,
        "T000001": Sex.MALE,
        "T000002": Sex.OTHER,
        "T000003": Sex.UNKNOWN,
    }


def test_visit_details_and_amendments_are_preserved(session):
    visit = session.visits.get_visit(1)
    assert visit.details == VisitDetails(
        complaint="口干", diagnosis="Test diagnosis", staining="Tea", notes="Second"
    )
    assert (visit.signer, visit.signed_at.isoformat()) == (USER_NAME, "2026-03-05T09:05:00+08:00")
    amendments = [[item.action, item.reason, item.before, item.after] for item in visit.amendments]
    assert amendments == EXPECTED["amendments"]


def test_captures_are_preserved(session):
    capture, underside = session.captures.get_capture(1), session.captures.get_capture(2)
    assert capture.machine_findings == parse_expected_findings("captures.findings")
    assert capture.corrected_findings == parse_expected_findings("captures.mended_findings")
    assert capture.camera == json.loads(EXPECTED["documents"]["captures.camera"])
    assert capture.clinician_labels == json.loads(EXPECTED["documents"]["captures.labels"])
    assert capture.profile == ColourProfile.from_file(FIXTURE_DIRECTORY / "chart_profile.json")
    assert (capture.view, capture.simulated) == ("top", True)
    assert (underside.view, underside.rejection_reason) == ("underside", "underside")
    images = {
        "frame": session.captures.read_frame(1),
        "machine_mask": session.captures.read_machine_mask(1),
        "corrected_mask": session.captures.read_mask(1),
        "underside": session.captures.read_frame(2),
    }
    digests = {name: sha256(pixels.tobytes()).hexdigest() for name, pixels in images.items()}
    assert digests == EXPECTED["image_sha256"]


def test_audit_entries_are_preserved(session):
    entries = reversed(session.audit.list_entries(limit=200))
    actual = [[entry.action.value, entry.detail] for entry in entries]
    assert actual[: len(EXPECTED["audit"])] == EXPECTED["audit"]
    assert session.backups.verify_store().ok


def test_clinic_settings_are_preserved(session):
    clinic = session.settings.get_clinic()
    assert (clinic.name, clinic.contact, clinic.idle_minutes) == ("测试诊所", "1 Test Street", 25)
    assert sha256(clinic.logo_png).hexdigest() == EXPECTED["logo_sha256"]


def test_pacs_settings_worklist_and_outbox_are_preserved(session):
    assert session.pacs.get_settings() == PacsSettings(
        title="STATION1",
        archive=DicomPeer("pacs.invalid", 104, "PACS"),
        worklist=DicomPeer("ris.invalid", 11112, "RIS"),
        modality="OT",
        own_orders_only=True,
        tls=False,
        authority="ca.pem",
        certificate="station.pem",
        key="station.key",
    )
    assert session.pacs.find_worklist_item(1) == WorklistItem(
        study_uid="2.25.1",
        time="09:30",
        description="舌象",
        accession="A1",
        procedure_id="RP1",
        step_id="SPS1",
        referrer="Test^Referrer",
        patient_name="Test^Patient",
        issuer="TEST",
    )
    assert [entry.visit_id for entry in session.pacs.list_outbox()] == [1, 2]


def test_backup_schedule_is_preserved(backup_directory):
    # Restoring clears the destination, so the snapshot's files are opened as a store instead.
    (store_directory,) = backup_directory.iterdir()
    for file_name in ("keys.json", "records.db"):
        shutil.copy(store_directory / "000001-20260305-0910" / file_name, store_directory)
    with sign_in(store_directory, USER_NAME, PASSWORD) as session:
        schedule = session.backups.get_schedule()
    assert (schedule.destination, schedule.interval_hours) == (Path("/media/backups"), 12)
    assert (schedule.last_backup_at, schedule.erasure_pending) == (BACKUP_TIME, False)


def test_site_model_gives_the_recorded_prediction(session):
    service, expected = AnalysisService("cpu"), EXPECTED["site_model"]
    service.site_weights = site_models.read_active_model(session)
    assert sha256(service.site_weights).hexdigest() == expected["sha256"]
    photo = read_photo(FIXTURE_DIRECTORY / "tongue.png")
    mask = read_mask(FIXTURE_DIRECTORY / "mask.png")
    findings = service.get_analyser().analyse_mask(photo, mask, SRGB).findings
    prediction = findings.predictions["body_colour"]
    assert findings.models["body_colour"] == expected["version"]
    assert (prediction.label, prediction.uncertain) == (expected["label"], expected["uncertain"])
    assert prediction.scores == pytest.approx(expected["scores"], abs=0.001)
