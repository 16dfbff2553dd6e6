"""Rejection rates on photos that must be rejected and on photos that must be accepted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tongue_station.analysis.pipeline import Analyser
from tongue_station.domain.rejection_reasons import NO_TONGUE, WRONG_VIEW
from tongue_station.imaging.colour import linear_to_srgb, srgb_to_linear
from tongue_station.imaging.files import find_photos, read_photo
from tongue_station.imaging.pixels import Box, CameraRgb, convert_to_8_bit, rotate_image
from tongue_station.training.annotations import read_annotated_photos, read_tooth_mark_photos
from tongue_station.training.datasets import Example, read_dataset, read_holdout_set
from tongue_station.training.labelled_samples import fit_dataset_profile, read_photo_and_mask
from tongue_station.training.metrics import Metric, measure_proportion
from tongue_station.training.scenes.synthetic import cut_out_tongue, generate_clutter
from tongue_station.training.view_classifier import collect_view_samples, fit_view_classifier

_DEGRADATIONS: dict[str, Callable[[CameraRgb, int], CameraRgb]] = {
    "Out of focus, sigma 2% of the tongue": lambda photo, size: cv2.GaussianBlur(
        photo, (0, 0), size / 50
    ),
    "Moved by 10% of the tongue": lambda photo, size: cv2.blur(photo, (size // 10, 1)),
    "Two stops too dark": lambda photo, _: linear_to_srgb(srgb_to_linear(photo) / 4),
    "Two stops too bright": lambda photo, _: linear_to_srgb(srgb_to_linear(photo) * 4),
    "Turned by 90, 180 or 270 degrees": lambda photo, size: rotate_image(photo, 1 + size % 3),
}


def evaluate_rejection(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    """Yield how often tongues are missed, and how often each type of image is rejected."""
    if (data_root / "signs").is_dir():
        yield from _evaluate_tongues_found(analyser, data_root)
        yield from _evaluate_wrong_views(analyser, data_root)
    yield from _evaluate_invalid_images(analyser, data_root)
    yield from _evaluate_station_photos(analyser, data_root)


def _evaluate_tongues_found(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    def measure_missed(name: str, reasons: Sequence[str | None], at_most: float) -> Metric:
        missed = [reason in (NO_TONGUE, WRONG_VIEW) for reason in reasons]
        return measure_proportion(
            f"Not found: {name}", missed, None, at_most, _format_counts(reasons)
        )

    signs = [p for p in read_annotated_photos(data_root / "signs") if p.split == "test"]
    reasons = _list_reasons(analyser, (read_photo(photo.photo) for photo in signs))
    yield measure_missed("tongues in signs", reasons, 0.005)
    for sign in ("fissures", "peeled", "black_coating"):
        subset = [r for r, photo in zip(reasons, signs, strict=True) if photo.has_sign(sign)]
        yield measure_missed(f"those with {sign.replace('_', ' ')}", subset, 0.005)

    grey = [p.photo for p in read_tooth_mark_photos(data_root / "toothmarks") if p.split == "test"]
    yield measure_missed("grey cut-outs", _list_reasons(analyser, map(read_photo, grey)), 0.02)
    examples = read_dataset(data_root / "biohit")
    examples += [Example(photo.photo, photo.mask) for photo in signs if photo.mask]
    for name, background in (("black", 0), ("white", 255)):
        cut_outs = (cut_out_tongue(*read_photo_and_mask(e), background) for e in examples)
        yield measure_missed(f"cut-outs on {name}", _list_reasons(analyser, cut_outs), 0.02)


def _evaluate_invalid_images(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    closed = [frame.photo for frame in read_holdout_set(data_root / "frames") if not frame.box]
    for name, images, at_least in (
        ("closed mouths", map(read_photo, closed), 0.995),
        ("chart photos", map(read_photo, find_photos([data_root / "charts"])), 1),
        ("blanks, noise and red objects", _generate_negatives(), 1),
    ):
        yield _measure_rejected(name, _list_reasons(analyser, images), at_least)


def _evaluate_wrong_views(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    """The bundled view classifier trained on `views/`, so also refit it without each photo."""
    samples = collect_view_samples(data_root, analyser.segmenter)
    photos = {path: read_photo(path) for path in samples.wrong_by_photo}
    yield _measure_rejected("wrong views, trained on", _list_reasons(analyser, photos.values()), 1)
    reasons = []
    for path, photo in photos.items():
        refitted = Analyser(replace(analyser.models, view=fit_view_classifier(samples, path)))
        reasons += _list_reasons(refitted, [photo])
    yield _measure_rejected("wrong views, each left out", reasons, 1)


def _evaluate_station_photos(analyser: Analyser, data_root: Path) -> Iterator[Metric]:
    valid = []
    for examples in (read_dataset(data_root / "biohit"), read_holdout_set(data_root / "chinrest")):
        profile = fit_dataset_profile(examples)
        for photo, mask in (read_photo_and_mask(e) for e in examples if e.mask):
            valid.append((convert_to_8_bit(photo), profile, max(Box.from_mask(mask)[2:])))

    def list_reasons(degrade: Callable[[CameraRgb, int], CameraRgb]) -> list[str | None]:
        return [
            analyser.segment_and_assess(degrade(photo, size), profile).rejection_reason
            for photo, profile, size in valid
        ]

    yield _measure_rejected("good device photos", list_reasons(lambda photo, _: photo), None, 0.015)
    for name, degrade in _DEGRADATIONS.items():
        yield _measure_rejected(name.lower(), list_reasons(degrade), 0.95)


def _list_reasons(analyser: Analyser, images: Iterable[CameraRgb]) -> list[str | None]:
    return [analyser.segment_and_assess(image, None).rejection_reason for image in images]


def _measure_rejected(
    name: str, reasons: Sequence[str | None], at_least: float | None, at_most: float | None = None
) -> Metric:
    rejected = list(map(bool, reasons))
    return measure_proportion(
        f"Refused: {name}", rejected, at_least, at_most, _format_counts(reasons)
    )


def _format_counts(reasons: Iterable[str | None]) -> str:
    counts = Counter(filter(None, reasons))
    return ", ".join(f"{reason} {count}" for reason, count in counts.most_common())


def _generate_negatives() -> Iterator[CameraRgb]:
    rng = np.random.default_rng(1_000_003)  # differs from every training seed
    for colour in ((0, 0, 0), (255, 255, 255), (128, 128, 128), (200, 30, 30), (190, 120, 120)):
        yield np.full((480, 640, 3), colour, np.uint8)
        yield np.clip(rng.normal(colour, 40, (480, 640, 3)), 0, 255).astype(np.uint8)
    for _ in range(200):
        yield generate_clutter(rng, 480)
