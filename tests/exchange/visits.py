"""Builders of visits with synthetic tongues: real measurements, fixed predictions."""

from dataclasses import replace
from functools import cache
from itertools import count

from tongue_station.analysis import colorimetry
from tongue_station.analysis.geometry import classify_shape, measure_geometry
from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.calibration.profile import SRGB
from tongue_station.camera.synthetic_face import SyntheticFace, render_face
from tongue_station.domain.findings import Findings, Prediction
from tongue_station.domain.patient import ConsentPurpose
from tongue_station.imaging.colour import linear_to_srgb
from tongue_station.workflow.exporting.export_job import ExportJob, ExportRequest

SPECIAL_NAMES = ["=1+1", "<b>x</b>", "../x", "O'Brien", "欧阳娜娜", '@a,"b"', "a\\b^c", "<r>&</r>"]
CHART_PROFILE = replace(SRGB, kind="chart", mm_per_pixel=0.4)
POPULATION_PROFILE = replace(SRGB, kind="population")
DEFAULT_FACE = SyntheticFace(coating=0.8)
PALE_FACE = SyntheticFace(body_lab=(60, 15, 8), coating=0.4, length=0.44, seed=1)


@cache
def render_photo(face=DEFAULT_FACE, size=(320, 240)):
    """Return the sRGB pixels and tongue mask of `face` at `size` (width, height)."""
    linear, mask = render_face(*size, face)
    return linear_to_srgb(linear), mask


def build_findings(pixels, mask, profile=CHART_PROFILE, body_colour="light_red", uncertain=False):
    """Return measured geometry and colours with fixed predictions, without running a model."""
    features, crop = measure_geometry(mask), TongueCrop.from_frame(pixels, mask)
    predictions = {
        "fissures": Prediction("none", {"none": 0.97}, False),
        "tooth_marks": Prediction("light", {"light": 0.81}, False),
        "shape": classify_shape(features),
    }
    lab, measures = {}, {"gloss": 0.012, "asymmetry": 0.034}
    if profile:
        predictions["body_colour"] = Prediction(body_colour, {body_colour: 0.88}, uncertain)
        predictions["coating_colour"] = Prediction("white", {"white": 0.93}, False)
        lab = colorimetry.measure_regional_lab(crop)
        measures["coating_coverage"] = crop.compute_area_fraction(crop.coated)
        measures["red_spots"] = 0
    scale = profile and profile.mm_per_pixel
    return Findings(predictions, features, lab, scale, {"segmentation": "test"}, measures)


def add_capture(
    session, patient, face=DEFAULT_FACE, *, size=(320, 240), profile=CHART_PROFILE, **options
):
    """Store a synthetic capture with findings; other `options` go to the repository."""
    overrides = {key: options.pop(key) for key in ("body_colour", "uncertain") if key in options}
    pixels, mask = render_photo(face, size)
    capture = session.captures.save_frame(patient.id, pixels, profile=profile, **options)
    if capture.view == "underside":
        return session.captures.attach_result(capture.id, None, None, "underside")
    findings = build_findings(pixels, mask, profile, **overrides)
    return session.captures.attach_result(capture.id, mask, findings)


def add_signed_visit(session, patient, *face, **options):
    """Store a synthetic capture, sign its visit and return the visit."""
    return session.visits.sign_visit(add_capture(session, patient, *face, **options).visit_id)


def grant_research_consent(session):
    """Record every patient's consent to research."""
    for patient in session.patients.search_patients():
        session.patients.set_consents(patient.id, {ConsentPurpose.RESEARCH: True})


def export_files(session, format_key, directory, **options):
    """Run an export, assert that no visit fails, and return the distinct files written.

    If `directory` exists, a sibling with a numeric suffix is used.
    """
    siblings = (directory.with_name(f"{directory.name}-{index}") for index in count(2))
    if directory.exists():
        directory = next(sibling for sibling in siblings if not sibling.exists())
    results = list(
        ExportJob(
            session, ExportRequest(format_key=format_key, directory=directory, **options)
        ).write_visits()
    )
    assert [result.error for result in results if result.error] == []
    return list(dict.fromkeys(file for result in results for file in result.files))
