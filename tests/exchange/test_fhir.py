"""FHIR bundles. fhir.resources has R4B models only and checks no value sets; these tests do."""

import base64
import json
import re

import numpy as np
import pytest
from fhir.resources.R4B.bundle import Bundle

from tests.exchange.visits import (
    SPECIAL_NAMES,
    add_capture,
    add_signed_visit,
    export_files,
    grant_research_consent,
    render_photo,
)
from tests.records.factories import add_patient
from tongue_station.imaging.files import decode_png
from tongue_station.workflow.exporting.export_job import DeidentificationMode

R4_STATUSES = {
    "Patient": {None},
    "Media": {"completed"},
    "Observation": {"preliminary", "final", "amended"},
    "DiagnosticReport": {"preliminary", "final", "amended", "entered-in-error"},
}


def validate_bundle(path):
    """Validate the bundle at `path` and return its resources by type."""
    text = path.read_text("utf-8")
    Bundle.model_validate_json(text)
    entries = json.loads(text)["entry"]
    urls = [entry["request"]["url"] for entry in entries]
    assert len(set(urls)) == len(urls)
    entries = [entry for entry in entries if entry["request"]["method"] != "DELETE"]
    urls = [entry["request"]["url"] for entry in entries]
    assert set(re.findall(r'"reference": "([^"]*)"', text)) == set(urls[:-1])
    assert not re.search(r': (null|""|\[\]|\{\})', text)
    resources = {}
    for entry in entries:
        resource = entry["resource"]
        assert entry["request"]["url"] == "{resourceType}/{id}".format(**resource)
        assert resource.get("status") in R4_STATUSES[resource["resourceType"]]
        resources.setdefault(resource["resourceType"], []).append(resource)
    return resources


def get_code(concept):
    return concept["coding"][0]["code"]


def test_bundle_contains_photo_findings_and_report(session, output_directory):
    patient = add_patient(session, " ".join(SPECIAL_NAMES))
    capture = add_capture(session, patient)
    session.captures.set_labels(capture.id, {"body_colour": "red"})
    session.visits.sign_visit(capture.visit_id)

    resources = validate_bundle(*export_files(session, "fhir", output_directory))

    assert resources["Patient"][0]["name"] == [{"text": patient.name}]
    assert resources["Patient"][0]["gender"] == "unknown"
    png = base64.b64decode(resources["Media"][0]["content"]["data"])
    assert np.array_equal(decode_png(png), render_photo()[0])
    observed = {get_code(resource["code"]): resource for resource in resources["Observation"]}
    colour = observed["body_colour"]
    assert get_code(colour["valueCodeableConcept"]) == "body_colour.red"
    assert get_code(colour["component"][0]["valueCodeableConcept"]) == "body_colour.light_red"
    width = observed["geometry"]["component"][0]["valueQuantity"]
    assert (width["value"], width["code"]) == (
        pytest.approx(render_photo()[1].any(0).sum() * 0.4),
        "mm",
    )
    (report,) = resources["DiagnosticReport"]
    assert report["status"] == "final"
    assert base64.b64decode(report["presentedForm"][0]["data"]).startswith(b"%PDF")


def test_retake_gives_one_observation_of_each_type(session, output_directory):
    patient = add_patient(session)
    first = add_capture(session, patient, body_colour="pale")
    session.captures.set_labels(first.id, {"moisture": "dry"})
    add_signed_visit(session, patient)
    resources = validate_bundle(*export_files(session, "fhir", output_directory))
    codes = [get_code(resource["code"]) for resource in resources["Observation"]]
    assert codes.count("body_colour") == codes.count("moisture") == 1
    assert "Dry" in resources["DiagnosticReport"][0]["conclusion"]


def test_withdrawn_report_is_entered_in_error(session, output_directory):
    capture = add_signed_visit(session, add_patient(session)).captures[0]
    session.captures.move_capture(capture.id, add_patient(session).id, reason="Wrong card")
    bundles = map(validate_bundle, export_files(session, "fhir", output_directory))
    statuses = [resources["DiagnosticReport"][0]["status"] for resources in bundles]
    assert statuses == ["entered-in-error", "preliminary"]


@pytest.mark.parametrize("mode", [DeidentificationMode.NAMED, DeidentificationMode.DEIDENTIFIED])
def test_draft_amended_and_empty_visits_validate(session, output_directory, mode):
    patient = add_patient(session)
    add_capture(session, patient, view="underside")
    visit = add_signed_visit(session, patient, profile=None)
    session.captures.set_labels(visit.captures[0].id, {"moisture": "dry"}, reason="Missed")
    session.visits.sign_visit(session.visits.start_visit(patient.id).id)
    add_capture(session, patient, simulated=True, uncertain=True)
    grant_research_consent(session)

    bundles = [
        validate_bundle(path) for path in export_files(session, "fhir", output_directory, mode=mode)
    ]

    reports = [resources["DiagnosticReport"][0] for resources in bundles]
    statuses = [report["status"] for report in reports]
    if mode == DeidentificationMode.NAMED:
        assert statuses == ["amended", "final", "preliminary"]
        assert "HTEST" in [label["code"] for label in reports[2]["meta"]["security"]]
    else:
        assert statuses == ["amended", "final"]
    assert len({resources["Patient"][0]["id"] for resources in bundles}) == 1
