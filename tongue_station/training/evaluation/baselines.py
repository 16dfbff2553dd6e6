"""Comparison of the body colour recipes and a linear baseline on the same five folds."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.inference.weights import prepare_for_inference
from tongue_station.training.body_colour import KEY, BodyColourTrainer, compute_outputs, split_folds
from tongue_station.training.bundled_models import (
    cross_validate_body_colour,
)
from tongue_station.training.experiment import FROM_SCRATCH
from tongue_station.training.labelled_samples import LabelledSample
from tongue_station.training.metrics import Metric, measure_proportion
from tongue_station.training.outlined_sets import OutlinedSet
from tongue_station.training.recipes import RECIPES, Recipe

_TIMING_RUNS = 30


def evaluate_baselines(
    samples: list[LabelledSample], annotated: OutlinedSet, device: torch.device
) -> Iterator[Metric]:
    """Yield the cross-validated accuracy of the baseline and each recipe, with size and speed."""
    labelled = [sample for sample in samples if KEY in sample.human_labels]
    yield _evaluate_linear_baseline(labelled)
    for name, recipe in RECIPES.items():
        if recipe.pretrains:
            correct = cross_validate_body_colour(samples, annotated, device)
        else:
            trainer = BodyColourTrainer(recipe, FROM_SCRATCH, device)
            correct = trainer.cross_validate(labelled, partial_labels=True)
        crop = labelled[0].crop
        yield measure_proportion(name, correct, remark=_measure_cost(recipe, crop, device))


def _measure_cost(recipe: Recipe, crop: TongueCrop, device: torch.device) -> str:
    net = recipe.build()
    megabytes = 4 * sum(weights.numel() for weights in net.parameters()) / 1e6
    prepare_for_inference(net, device)
    durations = []
    for _ in range(_TIMING_RUNS):
        started = time.perf_counter()
        compute_outputs(net, recipe, [crop])
        durations.append(time.perf_counter() - started)
    return f"{megabytes:.2f} MB as float32, {1000 * np.median(durations):.1f} ms a tongue"


def _evaluate_linear_baseline(labelled: list[LabelledSample]) -> Metric:
    def encode_sample(sample: LabelledSample) -> np.ndarray:
        crop = sample.crop
        zones = crop.rim, crop.mask & ~crop.rim
        return np.ravel([np.percentile(crop.lab[z], [10, 25, 50, 75, 90], axis=0) for z in zones])

    correct: list[bool] = []
    for train, test in split_folds(labelled):
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit([encode_sample(s) for s in train], [s.human_labels[KEY] for s in train])
        predicted = model.predict([encode_sample(s) for s in test])
        correct += (predicted == [s.human_labels[KEY] for s in test]).tolist()
    remark = "L*a*b* percentiles and logistic regression"
    return measure_proportion("baseline", correct, remark=remark)
