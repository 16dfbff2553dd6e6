"""Tables, the research set, FHIR and DICOM state what the signed report states."""

import json
from dataclasses import replace

import pydicom
import pytest

from tests.exchange.orthanc import IGNORE_UNCLOSED_SOCKETS
from tests.exchange.test_spreadsheets import read_rows
from tests.exchange.visits import (
    add_capture,
    add_signed_visit,
    build_findings,
    export_files,
    render_photo,
)
from tests.records.factories import add_patient
from tests.workflow.exporting.test_export_job import add_consenting_patient
from tests.workflow.test_pacs_delivery import list_rejected_uids
from tongue_station.domain.amendments import list_net_amendments
from tongue_station.ui.translation import set_language
from tongue_station.workflow.pacs import PacsClient


def test_undone_amendment_is_not_exported(session, output_directory):
    (capture,) = add_signed_visit(session, add_patient(session)).captures

    def amend_and_export(labels):
        session.captures.set_labels(capture.id, labels, reason="Test")
        (row,) = read_rows(*export_files(session, "csv", output_directory))
        (bundle,) = export_files(session, "fhir", output_directory)
        status = json.loads(bundle.read_bytes())["entry"][-1]["resource"]["status"]
        report = pydicom.dcmread(export_files(session, "dicom", output_directory)[-1])
        return row["amendments"], status, report.InstanceNumber

    assert amend_and_export({"moisture": "dry"}) == ("1", "amended", 2)
    assert amend_and_export({}) == ("0", "final", 1)


@IGNORE_UNCLOSED_SOCKETS
def test_sent_report_is_rejected_when_its_amendment_is_undone(session, archive):
    archive.start_server(session)
    (capture,) = add_signed_visit(session, add_patient(session)).captures
    for labels in ({}, {"moisture": "dry"}, {}):
        session.captures.set_labels(capture.id, labels, reason="Test")
        PacsClient(session).send_queue()
    _, original, amended, note, reverted = archive.instances
    assert list_rejected_uids(note) == {amended.SOPInstanceUID}
    assert (original.InstanceNumber, reverted.InstanceNumber) == (1, 1)


@pytest.mark.parametrize("format_key", ["csv", "research"])
def test_every_photo_has_the_labels_of_the_report(session, output_directory, format_key):
    patient = add_consenting_patient(session)
    first = add_capture(session, patient, body_colour="pale")
    session.captures.set_labels(first.id, {"coating_colour": "yellow"})
    add_signed_visit(session, patient, body_colour="red")
    export_files(session, format_key, output_directory)
    rows = read_rows(*output_directory.glob("*.csv"))
    assert [(row["body_colour"], row["coating_colour"]) for row in rows] == [("red", "yellow")] * 2


def test_report_uid_changes_exactly_when_its_content_does(session, clock, output_directory):
    def export_uids():
        return [pydicom.dcmread(path).SOPInstanceUID for path in export_files(*arguments)[-2:]]

    arguments, patient = (session, "dicom", output_directory), add_patient(session)
    (earlier,) = add_signed_visit(session, patient).captures
    clock.advance_time(days=1)
    add_signed_visit(session, patient)
    exports = [export_uids()]
    assert export_uids() == exports[0]
    session.settings.set_clinic(replace(session.settings.get_clinic(), name="Test Renamed"))
    exports.append(export_uids())
    session.captures.set_labels(earlier.id, {"body_colour": "cyan"}, reason="Test")
    exports.append(export_uids())
    set_language("zh_CN")
    try:
        exports.append(export_uids())
    finally:
        set_language("en")
    assert [len(set(uids)) for uids in zip(*exports, strict=True)] == [1, 4]


def test_findings_for_a_signed_rejected_photo_are_an_amendment(session):
    captures, (pixels, mask) = session.captures, render_photo()
    capture = captures.save_frame(add_patient(session).id, pixels)
    captures.attach_result(capture.id, None, None, "no_tongue")
    capture = captures.set_labels(capture.id, {"moisture": "dry"})
    session.visits.sign_visit(capture.visit_id)
    analysis = captures.add_reanalysis(capture, mask, build_findings(pixels, mask), None, {})
    for analysis_id, expected_count in ((analysis.id, 1), (capture.analysis_id, 0)):
        captures.select_analysis(capture.id, analysis_id, reason="Test")
        visit = session.visits.get_visit(capture.visit_id)
        assert len(list_net_amendments(visit)) == expected_count


def test_later_reanalysis_does_not_hide_an_earlier_correction(session, clock):
    captures, (pixels, mask) = session.captures, render_photo()
    (capture,) = add_signed_visit(session, add_patient(session)).captures
    corrected = build_findings(pixels, mask, body_colour="red")
    captures.save_correction(capture.id, mask, corrected, reason="Outline")
    clock.advance_time(days=1)
    captures.select_analysis(capture.id, capture.analysis_id, reason="Analysis")
    amendments = list_net_amendments(session.visits.get_visit(capture.visit_id))
    assert [amendment.reason for amendment in amendments] == ["Outline", "Analysis"]
