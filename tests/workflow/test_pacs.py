import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import pytest
from pynetdicom import AE, AllStoragePresentationContexts, evt

from tests.exchange.orthanc import IGNORE_UNCLOSED_SOCKETS, LOOPBACK, create_certificate
from tests.exchange.visits import add_capture, add_signed_visit
from tests.records.factories import ADMIN, PASSWORD, add_patient
from tongue_station.domain.audit import AuditAction
from tongue_station.domain.pacs import DicomPeer, PacsSettings
from tongue_station.domain.patient import ConsentPurpose, Sex
from tongue_station.errors import RecordError
from tongue_station.exchange.dicom_client import PeerError
from tongue_station.records.session import sign_in
from tongue_station.records.storage.blob_store import get_image_path
from tongue_station.workflow.pacs import PacsClient

pytestmark = IGNORE_UNCLOSED_SOCKETS


def count_instances(orthanc):
    return Counter((tags["PatientID"], tags["Modality"]) for tags in orthanc.list_instances())


def test_unconfigured_pacs_queues_nothing_and_opens_no_socket(session, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    add_signed_visit(session, add_patient(session))
    client = PacsClient(session)
    assert (client.fetch_worklist(), client.send_queue(), session.pacs.list_outbox()) == ([], 0, [])


def test_worklist_is_imported_and_its_identifiers_are_exported(session, orthanc):
    add_patient(session, "Someone Else", number="3")
    known = add_patient(session, "Test Patient", number="2")
    demographics = {"PatientBirthDate": "20000615", "PatientSex": "F"}
    item = orthanc.add_worklist_item(
        "1", "Ce^Shi=测^试", start_time="1030", AccessionNumber="ACC1", **demographics
    )
    orthanc.add_worklist_item("2", "PATIENT^TEST", start_time="0815", station="OTHER")
    orthanc.add_worklist_item("3", "Test^Mismatch")
    orthanc.add_worklist_item("4", "测试乙", start_time="1100", SpecificCharacterSet="GB18030")
    orthanc.add_worklist_item("5", "Test^Tomorrow", day="20260306")
    orthanc.add_worklist_item("6", "Test^Scanner", modality="CT")
    orthanc.add_worklist_item("", "Test^Numberless")
    orthanc.start_server()
    session.pacs.set_settings(orthanc.make_settings())
    client = PacsClient(session)

    for _ in range(2):
        numberless, mismatch = sorted(client.fetch_worklist(), reverse=True)

    assert "belongs to Someone Else" in mismatch
    assert "lacks a patient number" in numberless
    (first, early), (patient, late), (last, _) = session.pacs.get_worklist()
    assert (first, early.time, late.time, last.name) == (known, "08:15", "10:30", "测试乙")
    assert (patient.name, patient.sex, patient.birth_date) == (
        "测试",
        Sex.FEMALE,
        date(2000, 6, 15),
    )
    assert len(session.patients.search_patients()) == 4

    visit_id = add_capture(session, patient).visit_id
    (orthanc.directory / "worklist" / f"{item.StudyInstanceUID}.wl").unlink()
    session.pacs.set_settings(orthanc.make_settings(own_orders_only=True))
    client.fetch_worklist()
    assert [listed for listed, _ in session.pacs.get_worklist()] == [last]
    session.visits.sign_visit(visit_id)
    assert client.send_queue() == 1
    keys = "StudyInstanceUID", "AccessionNumber", "PatientName"
    sent = [tuple(tags[key] for key in keys) for tags in orthanc.list_instances()]
    assert sent == [(item.StudyInstanceUID, "ACC1", "Ce^Shi=测^试")] * 2


def test_each_visit_is_delivered_once_despite_outages_and_restarts(session, orthanc, monkeypatch):
    session.pacs.set_settings(orthanc.make_settings())
    visits = [add_signed_visit(session, add_patient(session, number=number)) for number in "123"]
    add_capture(session, add_patient(session, number="draft"))
    with pytest.raises(PeerError, match="No connection"):
        PacsClient(session).send_queue()
    assert session.audit.list_entries(action=AuditAction.EXPORTED) == []

    orthanc.start_server()
    mark_delivered = session.pacs.mark_delivered

    def kill_during_second_visit(visit_id, uid):
        mark_delivered(visit_id, uid)
        if visit_id == visits[1].id:
            orthanc.kill_server()

    monkeypatch.setattr(session.pacs, "mark_delivered", kill_during_second_visit)
    with pytest.raises(PeerError):
        PacsClient(session).send_queue()
    session.close()

    orthanc.start_server()
    with sign_in(session.directory, ADMIN, PASSWORD) as reopened:
        assert [entry.visit_id for entry in reopened.pacs.list_outbox()] == [2, 3]
        assert [PacsClient(reopened).send_queue() for _ in range(2)] == [2, 0]
        assert count_instances(orthanc) == {
            (n, modality): 1 for n in "123" for modality in ("XC", "DOC")
        }
        assert list(Counter(orthanc.list_received_uids()).values()) == [1] * 6

        reopened.captures.set_labels(visits[0].captures[0].id, {"moisture": "dry"}, reason="Missed")
        assert PacsClient(reopened).send_queue() == 1
        assert (count_instances(orthanc)["1", "DOC"], len(orthanc.list_received_uids())) == (2, 7)


def test_instance_resent_after_lost_response_is_stored_once(session, orthanc, monkeypatch):
    add_signed_visit(session, add_patient(session, number="1"))
    orthanc.start_server()
    session.pacs.set_settings(orthanc.make_settings())
    assert (session.pacs.list_outbox(), session.pacs.enqueue_undelivered()) == ([], 1)

    def simulate_crash(*_):
        raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(session.pacs, "mark_delivered", simulate_crash)
        with pytest.raises(SystemExit):
            PacsClient(session).send_queue()
    PacsClient(session).send_queue()
    assert (len(orthanc.list_received_uids()), count_instances(orthanc)) == (
        3,
        {("1", "XC"): 1, ("1", "DOC"): 1},
    )
    assert session.pacs.enqueue_undelivered() == 0


def test_failed_visit_does_not_block_queue(session, orthanc):
    orthanc.start_server()
    session.pacs.set_settings(orthanc.make_settings())
    visits = [add_signed_visit(session, add_patient(session, number=number)) for number in "1234"]
    get_image_path(session.directory, visits[0].captures[0].uid).write_bytes(b"damaged")
    session.patients.set_consents(visits[1].patient_id, {ConsentPurpose.CARE: False})
    session.patients.erase_patient(visits[2].patient_id)

    assert PacsClient(session).send_queue() == 1

    assert {number for number, _ in count_instances(orthanc)} == {"4"}
    damaged, withdrawn = (entry.last_error for entry in session.pacs.list_outbox())
    assert "damaged" in damaged
    assert "does not consent" in withdrawn


def test_full_archive_is_reported_as_failure(session, orthanc):
    orthanc.start_server(MaximumStorageSize=1)  # megabytes
    session.pacs.set_settings(orthanc.make_settings())
    add_signed_visit(session, add_patient(session), size=(800, 600))
    assert PacsClient(session).send_queue() == 0
    assert "out of resources" in session.pacs.list_outbox()[0].last_error


def test_stop_aborts_transfer_to_unresponsive_archive(session):
    client, finished = PacsClient(session), threading.Event()

    def block_response(_):
        client.stop_transfers()
        finished.wait()
        return 0

    archive = AE()
    archive.supported_contexts = AllStoragePresentationContexts
    server = archive.start_server(
        (LOOPBACK, 0), False, evt_handlers=[(evt.EVT_C_STORE, block_response)]
    )
    session.pacs.set_settings(
        PacsSettings(archive=DicomPeer(*server.server_address, "A"), tls=False)
    )
    visit = add_signed_visit(session, add_patient(session))
    with ThreadPoolExecutor() as executor:
        try:
            assert isinstance(executor.submit(client.send_queue).exception(30), PeerError)
        finally:
            finished.set()
            archive.shutdown()
    assert [entry.visit_id for entry in session.pacs.list_outbox()] == [visit.id]


def test_tls_authenticates_client_and_server(session, orthanc, tmp_path):
    (server, server_key), (own, own_key) = (
        create_certificate(tmp_path, n) for n in ("pacs", "station")
    )
    orthanc.start_server(
        DicomTlsEnabled=True,
        DicomTlsCertificate=server,
        DicomTlsPrivateKey=server_key,
        DicomTlsTrustedCertificates=own,
    )
    valid = orthanc.make_settings(tls=True, authority=server, certificate=own, key=own_key)
    client = PacsClient(session)
    for change, message in (
        ({"authority": own}, "self.signed certificate"),
        ({"archive": replace(orthanc.peer, host="localhost")}, "mismatch"),
        ({"certificate": ""}, "TLS setting"),
        ({"key": server_key}, "cannot be read"),
        ({"tls": False}, "TLS setting"),
        ({"archive": replace(orthanc.peer, title="WRONG")}, "AE titles"),
    ):
        with pytest.raises(PeerError, match=message):
            client.verify_connection(replace(valid, **change))
    client.verify_connection(valid)
    session.pacs.set_settings(valid)
    add_signed_visit(session, add_patient(session))
    assert client.send_queue() == 1
    assert len(orthanc.list_instances()) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"title": ""},
        {"title": "舌诊"},
        {"title": "A\\B"},
        {"modality": "*"},
        {"archive": DicomPeer("http://pacs/", 104, "A")},
        {"worklist": DicomPeer("pacs", 0, "A")},
    ],
)
def test_invalid_settings_are_rejected(session, change):
    with pytest.raises(RecordError):
        session.pacs.set_settings(PacsSettings(**change))
