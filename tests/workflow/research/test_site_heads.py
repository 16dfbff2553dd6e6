from dataclasses import replace

import numpy as np
import pytest

from tests.synthetic_photos import render_photo_and_mask
from tongue_station.analysis.pipeline import Analyser
from tongue_station.analysis.site_heads import BASE_MODELS, SiteHeads, encode_head_input
from tongue_station.calibration.profile import SRGB
from tongue_station.domain.label_rules import collect_predictions
from tongue_station.workflow.capture.analysis_service import AnalysisService
from tongue_station.workflow.research import site_models
from tongue_station.workflow.research.site_head_fitting import (
    HeadExample,
    create_head_examples,
    fit_head,
)

PHOTOS = [render_photo_and_mask((320, 240), coating=coating) for coating in (0.2, 0.9)]


def get_base_versions(analyser):
    return {name: analyser.models.versions[name] for name in BASE_MODELS}


def test_fitted_heads_reproduce_coating_colours_grades_and_a_bare_tongue(analyser):
    site_labels = [
        {"coating_colour": "grey_black", "fissures": "severe", "coating_thickness": "coated"},
        {"coating_colour": "yellow", "fissures": "light", "coating_thickness": "bare"},
    ]
    examples = {}
    for index, (photo, labels) in enumerate(zip(PHOTOS, site_labels, strict=True)):
        for name, example in create_head_examples(analyser.analyse_mask(*photo, SRGB), labels, 0):
            copies = [example._replace(patient_id=2 * n + index) for n in range(8)]
            examples.setdefault(name, []).extend(copies)
    assert fit_head(examples.pop("fissures")) is None  # no example is absent
    weights = {name: fit_head(entries) for name, entries in examples.items()}
    weights["fissures"] = np.zeros_like(weights["bare"])
    weights["fissures"][1, -1] = 20
    data = SiteHeads(weights, get_base_versions(analyser)).to_bytes()
    site = Analyser(analyser.models, SiteHeads.from_bytes(data, analyser.models.versions))
    for photo, expected in zip(PHOTOS, site_labels, strict=True):
        predictions = collect_predictions(site.analyse_mask(*photo, SRGB).findings)
        assert {key: predictions[key].label for key in expected} == expected


def test_head_does_not_fit_uninformative_features():
    rng = np.random.default_rng(0)
    probabilities = rng.uniform(0.02, 0.98, 400)
    inputs = [encode_head_input(np.array([1 - p, p]), rng.normal(size=64)) for p in probabilities]
    targets = rng.random(400) < probabilities
    weights = fit_head([HeadExample(inputs[n], 2, targets[n], n) for n in range(400)])
    assert np.linalg.norm(weights[1, 2:-1] - weights[0, 2:-1]) < 0.3


@pytest.mark.parametrize("fault", ["other base model", "corrupt"])
def test_heads_that_do_not_fit_fall_back_to_the_bundled_model_with_a_warning(analyser, fault):
    heads = SiteHeads({}, get_base_versions(analyser))
    other = replace(heads, base_versions=dict.fromkeys(BASE_MODELS, "older")).to_bytes()
    service = AnalysisService("cpu")
    service.site_heads = heads.to_bytes()[:-3] if fault == "corrupt" else other
    assert "bundled model is used" in service.check_site_models()
    assert service.get_analyser().model_versions == analyser.model_versions


def test_roll_back_undoes_one_activation_of_either_kind(session):
    service, states = AnalysisService(), []
    for weights, heads in ((b"body 1", None), (None, b"heads 2"), (b"body 3", b"heads 3")):
        site_models.activate_model(session, weights, heads)
    for _ in range(4):
        site_models.apply_site_models(session, service)
        states.append((service.site_weights, service.site_heads))
        site_models.roll_back_model(session)
    assert states == [
        (b"body 3", b"heads 3"),
        (b"body 1", b"heads 2"),
        (b"body 1", None),
        (None, None),
    ]
