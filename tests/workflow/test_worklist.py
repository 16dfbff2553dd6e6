"""Matching worklist items to patients, and the identifiers that their visits inherit."""

from dataclasses import replace
from datetime import date

import pytest

from tests.exchange.orthanc import IGNORE_UNCLOSED_SOCKETS
from tests.exchange.visits import add_signed_visit
from tests.records.factories import add_patient
from tongue_station.workflow.pacs import PacsClient

pytestmark = IGNORE_UNCLOSED_SOCKETS


@pytest.fixture
def client(session, archive):
    archive.start_server(session)
    return PacsClient(session)


def list_scheduled(session):
    return [patient for patient, _ in session.pacs.get_worklist()]


def test_visit_is_sent_under_the_worklists_patient_id_and_issuer(session, archive, client, clock):
    patient = add_patient(session, "张小明", number="LOCAL-1")
    session.patients.merge_patients(patient.id, add_patient(session, "张小明", number="h77").id)
    archive.add_worklist_item("H77", "ZHANG^XIAOMING", IssuerOfPatientID="HOSPITAL")
    assert client.fetch_worklist() == []
    for _ in range(2):  # the second visit has no appointment
        add_signed_visit(session, patient)
        clock.advance_time(days=7)
    client.send_queue()

    sent = [(i.PatientID, i.IssuerOfPatientID, i.PatientName) for i in archive.instances]
    assert sent == [("H77", "HOSPITAL", "ZHANG^XIAOMING")] * 4
    assert [i.StudyInstanceUID == "2.25.1" for i in archive.instances] == [True, True, False, False]


def test_long_order_identifiers_are_not_truncated(session, orthanc, monkeypatch):
    accession, procedure_id = "ACC-2026-03-05-000123", "PROC-2026-03-05-000456"
    with monkeypatch.context() as patched:
        patched.setattr("pydicom.config.settings._writing_validation_mode", 0)
        patched.setattr("pydicom.config.settings._reading_validation_mode", 0)
        orthanc.add_worklist_item(
            "1", "Test^Long", AccessionNumber=accession, RequestedProcedureID=procedure_id
        )
    orthanc.start_server()
    session.pacs.set_settings(orthanc.make_settings())
    client = PacsClient(session)
    client.fetch_worklist()
    add_signed_visit(session, *list_scheduled(session))
    assert client.send_queue() == 1
    for tags in orthanc.list_instances():
        assert tags["AccessionNumber"] == accession
        assert tags["RequestAttributesSequence"][0]["RequestedProcedureID"] == procedure_id


def test_homophone_with_the_same_number_is_refused(session, archive, client):
    add_patient(session, "张小明", number="1")
    archive.add_worklist_item("1", "章晓明".encode(), SpecificCharacterSet="ISO_IR 192")
    (message,) = client.fetch_worklist()
    assert ("belongs to 张小明" in message, list_scheduled(session)) == (True, [])


def test_chinese_names_are_decoded(session, archive, client):
    # The second bytes of 誠 and 乛 are the DICOM delimiters \ and ^.
    archive.add_worklist_item("1", "测试誠乛".encode("gb18030"))
    escape = b"\x1b$)A"
    name = b"Ce^Shi=" + escape + "测".encode("gb2312") + b"^" + escape + "试".encode("gb2312")
    archive.add_worklist_item("2", name, SpecificCharacterSet="\\ISO 2022 IR 58")
    archive.add_worklist_item("3", b"M\xfcller^Test", SpecificCharacterSet="ISO_IR 100")
    archive.add_worklist_item("4", b"Test\xff")
    (message,) = client.fetch_worklist()
    assert "not valid gb18030" in message
    assert [p.name for p in list_scheduled(session)] == ["测试誠乛", "测试", "Test Müller"]


def test_undeclared_character_set_is_configurable(session, archive, client):
    session.pacs.set_settings(replace(session.pacs.get_settings(), encoding="utf-8"))
    archive.add_worklist_item("1", "测试".encode())
    client.fetch_worklist()
    assert [patient.name for patient in list_scheduled(session)] == ["测试"]


def test_placeholder_birth_dates_are_unknown(session, archive, client):
    known = add_patient(session, "Test Known", number="K", birth_date=date(1980, 3, 5))
    for placeholder in ("19000101", "00010101", "18991230", "99991231"):
        archive.add_worklist_item(placeholder, "New^Test", PatientBirthDate=placeholder)
    archive.add_worklist_item("K", "Known^Test", PatientBirthDate="19000101")
    assert client.fetch_worklist() == []
    assert {p.birth_date for p in list_scheduled(session)} == {None, known.birth_date}


def test_erased_patient_is_not_registered_again(session, archive, client, clock):
    archive.add_worklist_item("1", "Erased^Test")
    client.fetch_worklist()
    session.patients.erase_patient(list_scheduled(session)[0].id)
    assert client.fetch_worklist() == []
    clock.advance_time(days=7)
    assert "was erased" in client.fetch_worklist()[0]
    assert session.patients.search_patients() == []

    returned = add_patient(session, "Test Erased", number="1")
    assert (client.fetch_worklist(), list_scheduled(session)) == ([], [returned])


def test_user_chooses_among_two_appointments(session, archive, client):
    for accession in ("MORNING", "EVENING"):
        archive.add_worklist_item("1", "Twice^Test", AccessionNumber=accession)
    client.fetch_worklist()
    patient = list_scheduled(session)[0]
    session.pacs.select_appointment(patient.id, "2.25.2")
    add_signed_visit(session, patient)
    undecided = add_signed_visit(session, patient)

    assert client.send_queue() == 1
    assert {i.AccessionNumber for i in archive.take_instances()} == {"EVENING"}
    assert [entry.needs_appointment for entry in session.pacs.list_outbox()] == [True]
    session.pacs.assign_appointment(undecided.id, "2.25.1")
    assert client.send_queue() == 1
    assert {i.AccessionNumber for i in archive.take_instances()} == {"MORNING"}


def test_appointment_moved_to_another_patient_is_not_used(session, archive, client):
    archive.add_worklist_item("1", "Misbooked^Test")
    client.fetch_worklist()
    (misbooked,) = list_scheduled(session)
    archive.worklist.clear()
    archive.add_worklist_item("2", "Intended^Test", StudyInstanceUID="2.25.1")
    client.fetch_worklist()
    assert session.pacs.find_worklist_item(add_signed_visit(session, misbooked).id) is None
