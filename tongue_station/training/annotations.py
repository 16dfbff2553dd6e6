"""The label files of `signs/`, `biohit/` and `toothmarks/`, and the split of those sets."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tongue_station.imaging.pixels import Box
from tongue_station.training.datasets import read_dataset

type Split = Literal["training", "validation", "test"]
TONGUE = "tongue"
"""The key of the tongue's own box among a photo's boxes."""
_COATINGS = ("white_coating", "yellow_coating", "black_coating")


@dataclass(frozen=True)
class AnnotatedPhoto:
    """A photo with people's annotations of signs."""

    photo: Path
    mask: Path | None
    votes: Mapping[str, float]
    """By sign, the fraction of the photo's annotations that have it. `bare` is the fraction
    that name no coating."""
    camera: str = ""
    boxes: Mapping[str, Sequence[Box]] = field(default_factory=dict)
    """By sign, the boxes of one annotation."""

    @property
    def split(self) -> Split:
        """The part of the set that the photo belongs to."""
        return get_split(self.photo.stem)

    def has_sign(self, sign: str) -> bool:
        """Return whether half or more of the annotations have `sign`."""
        return self.votes[sign] >= 0.5


def get_split(photo_id: str) -> Split:
    """Assign 20% of IDs to test, 10% to validation and 70% to training, by SHA-256."""
    bucket = int(hashlib.sha256(photo_id.encode()).hexdigest(), 16) % 20
    return "test" if bucket < 4 else "validation" if bucket < 6 else "training"


def read_annotated_photos(directory: Path) -> list[AnnotatedPhoto]:
    """Read a set with `signs.csv` and, optionally, `sign_boxes.csv`."""
    boxes: dict[str, dict[str, list[Box]]] = defaultdict(dict)
    if (directory / "sign_boxes.csv").exists():
        for box in _read_rows(directory / "sign_boxes.csv"):
            x0, y0, x1, y1 = (int(box[key]) for key in ("x0", "y0", "x1", "y1"))
            boxes[box["id"]].setdefault(box["sign"], []).append(Box(x0, y0, x1 - x0, y1 - y0))
    rows = {row.pop("id"): row for row in _read_rows(directory / "signs.csv")}
    photos = []
    for example in read_dataset(directory):
        if row := rows.get(example.photo.stem):
            camera, annotation_count = row.pop("camera"), int(row.pop("annotation_count"))
            votes = {sign: int(count) / annotation_count for sign, count in row.items()}
            votes["bare"] = 1 - min(1, sum(votes[coating] for coating in _COATINGS))
            photos.append(
                AnnotatedPhoto(
                    example.photo, example.mask, votes, camera, boxes[example.photo.stem]
                )
            )
    return photos


def read_tooth_mark_photos(directory: Path) -> list[AnnotatedPhoto]:
    """Read a set whose `labels.csv` has the column `marked`."""
    return [
        AnnotatedPhoto(example.photo, example.mask, {"tooth_marks": int(example.labels["marked"])})
        for example in read_dataset(directory)
    ]


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
