"""Colour-corrected, labelled tongue crops for training the classifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tongue_station.analysis.segmentation import Segmenter
from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.calibration.population import compute_median_colour, fit_population
from tongue_station.calibration.profile import ColourProfile
from tongue_station.domain.findings import BODY_COLOUR
from tongue_station.imaging.files import read_mask, read_photo
from tongue_station.imaging.pixels import CameraRgb, Mask
from tongue_station.training.datasets import Example, read_dataset

DARK = "dark"
"""A partial label: one of red, deep red and cyan."""
REDDISH = "reddish"
"""A partial label: red or deep red."""
NOT_DARK = "not_dark"
"""A partial label: pale or light red."""
_LABEL_COLUMNS = {"body", "coating", "fissure", "tooth_marks"}
_BODY_LABELS = {"light": "pale", "regular": "light_red", "dark": DARK}
_POPULATION_SAMPLE = 600


@dataclass(frozen=True)
class LabelledSample:
    """A tongue crop with its labels, hold-out flag and patient identifier."""

    source_crop: TongueCrop
    human_labels: Mapping[str, str]
    """Labels assigned by people, by `FindingType.key`."""
    model_labels: Mapping[str, str]
    """Labels assigned by another model, by `FindingType.key`."""
    is_holdout: bool = False
    patient: str = ""

    @property
    def crop(self) -> TongueCrop:
        """A copy of `source_crop`, so that thousands of samples do not retain cached arrays."""
        return replace(self.source_crop)

    def get_label(self, key: str) -> str:
        """Return the human label of the finding type `key`, or else the model's."""
        return self.human_labels.get(key) or self.model_labels[key]


def read_photo_and_mask(example: Example) -> tuple[CameraRgb, Mask]:
    """Read the photo and mask of `example`, which must have a mask."""
    assert example.mask
    return read_photo(example.photo), read_mask(example.mask)


def fit_dataset_profile(examples: Sequence[Example]) -> ColourProfile:
    """Fit a population colour profile to `examples`, which must all have masks."""
    colours = [compute_median_colour(*read_photo_and_mask(example)) for example in examples]
    return fit_population(np.array(colours))


def fit_tonguexpert_profile(examples: Sequence[Example]) -> ColourProfile:
    """Fit the population profile of one camera's `examples`, on an evenly spaced subset."""
    return fit_dataset_profile(examples[:: max(1, len(examples) // _POPULATION_SAMPLE)])


def read_outlined_example(
    example: Example, profile: ColourProfile, segmenter: Segmenter | None
) -> tuple[CameraRgb, Mask]:
    """Read the photo with the mask that `segmenter` gives, or else with the data set's."""
    photo, mask = read_photo_and_mask(example)
    if segmenter is None:
        return photo, mask
    predicted = segmenter.segment_tongue(photo, profile)
    # A missed tongue gets the whole frame as its mask, so that it lowers the score.
    return photo, np.ones_like(mask) if predicted is None else predicted


def read_tonguexpert(data_root: Path, segmenter: Segmenter | None = None) -> list[LabelledSample]:
    """Read the body colours of TonguExpert's first camera, through its population profile.

    If `segmenter` is given, its masks replace the data set's for the samples used in evaluation.
    """
    examples, _ = split_tonguexpert_by_camera(data_root)
    profile, samples = fit_tonguexpert_profile(examples), []
    for example in examples:
        human, model = (
            {BODY_COLOUR.key: _BODY_LABELS[label]} if (label := example.labels.get(column)) else {}
            for column in ("body", "model_body")
        )
        is_evaluated = example.is_holdout or bool(human)
        photo, mask = read_outlined_example(example, profile, segmenter if is_evaluated else None)
        crop = TongueCrop.from_frame(photo, mask, profile)
        samples.append(LabelledSample(crop, human, model, example.is_holdout, example.photo.stem))
    return samples


def split_tonguexpert_by_camera(data_root: Path) -> tuple[list[Example], list[Example]]:
    """Return the examples of the first and of the second camera.

    The second camera's photos are 9 L* lighter and 5 b* bluer. None has a human label, and their
    model labels of colour follow that camera's cast.
    """
    examples = read_dataset(data_root / "tonguexpert")
    end = max(index for index, e in enumerate(examples) if _LABEL_COLUMNS & set(e.labels))
    return examples[: end + 1], examples[end + 1 :]
