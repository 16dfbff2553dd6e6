"""Accuracy of segmentation against human-drawn masks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from tongue_station.analysis.geometry import evaluate_shape_tree, measure_geometry
from tongue_station.analysis.pipeline import Analyser
from tongue_station.imaging.pixels import Box, CameraRgb, Mask, convert_to_8_bit
from tongue_station.training.annotations import read_annotated_photos
from tongue_station.training.datasets import Example, read_dataset, read_holdout_set
from tongue_station.training.labelled_samples import read_photo_and_mask
from tongue_station.training.metrics import (
    Metric,
    compute_boundary_error_px,
    compute_iou,
    measure_proportion,
)
from tongue_station.training.scenes.root import find_root_shadow


def evaluate_segmentation(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    """Yield IoU, boundary error and shape agreement on BioHit, and IoU on held-out photos."""
    photos = map(read_photo_and_mask, read_dataset(data_root / "biohit"))
    biohit = [(_predict_mask(analyser, photo), truth) for photo, truth in photos]
    count, foreground = len(biohit), [compute_iou(mask, truth) for mask, truth in biohit]
    background = [compute_iou(~mask, ~truth) for mask, truth in biohit]
    errors = [compute_boundary_error_px(mask, truth) for mask, truth in biohit if mask.any()]
    matches = [bool(mask.any()) and _get_shape(mask) == _get_shape(truth) for mask, truth in biohit]
    yield Metric("BioHit mIoU", float(np.mean([foreground, background])), count, at_least=0.985)
    yield Metric("BioHit tongue IoU", float(np.mean(foreground)), count)
    yield Metric("BioHit worst tongue IoU", min(foreground), count, at_least=0.92)
    yield Metric("BioHit boundary error, pixels", float(np.mean(errors)), len(errors))
    yield measure_proportion("BioHit shape as from the drawn outline", matches, at_least=0.92)

    yield from _measure_holdout(
        analyser, "Chin rest", read_holdout_set(data_root / "chinrest"), 0.98
    )
    if (data_root / "signs").is_dir():
        signs = read_annotated_photos(data_root / "signs")
        examples = [Example(p.photo, p.mask) for p in signs if p.mask and p.split == "test"]
        yield from _measure_holdout(analyser, "Signs", examples)


def _measure_holdout(
    analyser: Analyser, name: str, examples: list[Example], at_least: float | None = None
) -> Iterator[Metric]:
    trimmed, as_drawn = [], []
    for photo, truth in map(read_photo_and_mask, examples):
        mask = _predict_mask(analyser, photo)
        trimmed.append(compute_iou(mask, trim_root_shadow(photo, truth)))
        as_drawn.append(compute_iou(mask, truth))
    yield Metric(f"{name} tongue IoU", float(np.mean(trimmed)), len(trimmed), at_least)
    yield Metric(f"{name} tongue IoU, root as drawn", float(np.mean(as_drawn)), len(as_drawn))


def trim_root_shadow(photo: CameraRgb, mask: Mask) -> Mask:
    """Return `mask` with the root convention applied, as it is to the training targets."""
    box = Box.from_mask(mask)
    image = torch.from_numpy(convert_to_8_bit(photo) / np.float32(255)).permute(2, 0, 1)
    length_fraction = (torch.arange(len(mask))[:, None] - box.y) / box.height
    shadow = find_root_shadow(image[None], torch.tensor(mask)[None, None].float(), length_fraction)
    trimmed: Mask = mask & (shadow[0, 0] < 0.5).numpy()
    return trimmed


def _predict_mask(analyser: Analyser, photo: CameraRgb) -> Mask:
    mask = analyser.segmenter.segment_tongue(photo)
    return np.zeros(photo.shape[:2], np.bool_) if mask is None else mask


def _get_shape(mask: Mask) -> str:
    return evaluate_shape_tree(measure_geometry(mask))[0]
