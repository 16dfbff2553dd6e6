"""Reading photos with body-colour labels, from a directory per class or from a table."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tongue_station.analysis.pipeline import Analyser
from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.calibration.population import compute_median_colour, fit_population
from tongue_station.calibration.profile import SRGB, ColourProfile
from tongue_station.domain.findings import BODY_COLOUR
from tongue_station.errors import StationError
from tongue_station.i18n import tr
from tongue_station.imaging.files import (
    PHOTO_SUFFIXES,
    ImageError,
    find_photos,
    read_mask,
    read_photo,
)
from tongue_station.imaging.pixels import CameraRgb, Mask, crop_image, resize_image
from tongue_station.text import fold_case, normalise_search_text
from tongue_station.training.labelled_samples import DARK, LabelledSample
from tongue_station.workflow.importing.column_checks import find_grouping_columns, get_column
from tongue_station.workflow.importing.column_mapping import (
    FORMAT_QUALIFIER,
    GENERIC_ID_HEADINGS,
    PATIENT_HEADINGS,
    PHOTO_HEADINGS,
    ColumnMapping,
    TableLayout,
)
from tongue_station.workflow.importing.table_reader import (
    AUTOMATIC,
    ColumnChoices,
    TableError,
    TableRow,
    format_mappings,
    is_missing_value,
    read_table,
)

log = logging.getLogger(__name__)
_SPELLINGS = {
    "pale": ("pale", "light white", "light", "淡白", "淡白舌"),
    "light_red": ("light red", "regular", "淡红", "淡红舌"),
    "red": ("red", "红", "红舌"),
    "deep_red": ("deep red", "crimson", "绛", "绛舌", "红绛"),
    "cyan": ("cyan", "purple", "bluish purple", "青紫", "青紫舌", "紫"),
    DARK: ("dark",),
}
_LABELS = {normalise_search_text(text): key for key, names in _SPELLINGS.items() for text in names}


def _find_conflicts(mapping: ColumnMapping, rows: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    conflicts = {"patient": find_grouping_columns(mapping, rows, "patient", "label")}
    if mapping.has_generic_id("photo"):  # it may count the rows beside a column of file names
        conflicts["photo"] = [
            index
            for index in mapping.list_unused_columns()
            if any(Path(cell).suffix.lower() in PHOTO_SUFFIXES for cell in get_column(rows, index))
        ]
    return conflicts


TRAINING_LAYOUT = TableLayout(
    {
        "photo": (*PHOTO_HEADINGS, GENERIC_ID_HEADINGS),
        "label": ("bodycolour bodycolor 舌色", "body", "label 标签", "class 类别"),
        "patient": PATIENT_HEADINGS,
        "colour_space": ("colourspace colorspace",),
    },
    required=("photo", "label"),
    identifiers=("patient", "photo"),
    neutral_qualifier=FORMAT_QUALIFIER,
    find_conflicts=_find_conflicts,
)


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo file with its body-colour label and patient identifier."""

    photo: Path
    label: str
    patient: str
    srgb: bool = False
    mask: Path | None = None
    """An existing mask file, which replaces the station's segmentation."""


def list_labelled_photos(
    path: Path,
    encoding: str = "utf-8",
    choices: ColumnChoices = AUTOMATIC,
    report_note: Callable[[str], object] = log.info,
) -> list[LabelledPhoto]:
    """List a data set: a table, a directory with `labels.csv`, or a directory per class.

    `report_note` receives each line that describes how a table's columns were mapped.
    """
    table_path = path / "labels.csv" if path.is_dir() else path
    if path.is_dir() and not table_path.exists():
        directories = [d for d in sorted(path.iterdir()) if d.name != "masks" and d.is_dir()]
        pairs = [(d, photo) for d in directories for photo in find_photos([d])]
        items = [LabelledPhoto(p, _parse_label(d.name, str(d)), str(p)) for d, p in pairs]
        return _attach_masks(items, path)
    table = read_table(table_path, TRAINING_LAYOUT, encoding, choices)
    for line in format_mappings(table.mappings):
        report_note(line)
    if any(mapping.is_read and "patient" not in mapping.columns for mapping in table.mappings):
        report_note(tr("There is no patient column, so each row counts as another patient."))
    return _attach_masks(_parse_rows(table.rows, table_path.parent), table_path.parent)


def _parse_rows(rows: Sequence[TableRow], base_directory: Path) -> list[LabelledPhoto]:
    """Return one item per labelled photo. A repeated photo would be on both sides of a split."""
    photos_by_stem = defaultdict(list)
    for photo in find_photos([base_directory / "images"]):
        photos_by_stem[photo.stem].append(photo)
    items: dict[Path, LabelledPhoto] = {}
    for row in (row for row in rows if not is_missing_value(row.cells["label"])):
        name, location = row.cells["photo"], row.format_location()
        if error := row.get_error():
            raise TableError(f"{location}: {error}")
        photo, *others = photos_by_stem.get(name) or [base_directory / name.replace("\\", "/")]
        if others or not name:
            message = tr("“{name}” does not identify one photo. Give its path.", name=name)
            raise TableError(f"{location}: {message}")
        patient = row.cells.get("patient", "")
        item = LabelledPhoto(
            photo,
            _parse_label(row.cells["label"], location),
            str(photo) if is_missing_value(patient) else fold_case(patient),
            normalise_search_text(row.cells.get("colour_space", "")) == "srgb",
        )
        if items.setdefault(photo, item) != item:
            message = tr("{name} is listed again with another label or patient.", name=name)
            raise TableError(f"{location}: {message}")
    return list(items.values())


def _attach_masks(items: Sequence[LabelledPhoto], root: Path) -> list[LabelledPhoto]:
    """Find each photo's mask. Raises `StationError` if one mask fits several photos."""
    masks = [next(filter(Path.is_file, _iter_mask_paths(i.photo, root)), None) for i in items]
    photos_by_mask: dict[Path, Path] = {}
    for item, mask in zip(items, masks, strict=True):
        if mask and photos_by_mask.setdefault(mask, item.photo) != item.photo:
            raise StationError(
                tr(
                    "The mask {mask} fits both {first} and {second}. Put each mask in a "
                    "subdirectory named like its photo's.",
                    mask=mask,
                    first=photos_by_mask[mask],
                    second=item.photo,
                )
            )
    return [replace(item, mask=mask) for item, mask in zip(items, masks, strict=True)]


def _iter_mask_paths(photo: Path, root: Path) -> Iterator[Path]:
    """Yield mask paths, most specific first: for a/b/c.jpg, masks/a/b/c.png to masks/c.png."""
    grandparent = photo.parent.parent
    directories = [d for d in grandparent.parents if d.is_relative_to(root)]
    for directory in (grandparent, *directories):
        parts = photo.parent.relative_to(directory).parts
        for start in range(len(parts) + 1):
            yield directory.joinpath("masks", *parts[start:], f"{photo.stem}.png")


def load_labelled_samples(
    items: list[LabelledPhoto], profile: ColourProfile | None, analyser: Analyser
) -> list[LabelledSample]:
    """Load a tongue crop for each photo that shows one.

    Without `profile`, only the photos declared sRGB are used; if there are none, a population
    profile is fitted.
    """
    if declared := [item for item in items if item.srgb and not profile]:
        if len(declared) < len(items):
            count = len(items) - len(declared)
            log.warning(tr("Photos skipped for an undeclared colour space: {count}.", count=count))
        items, profile = declared, SRGB
    loaded = ((item, *pair) for item in items if (pair := _read_photo_and_mask(item, analyser)))
    if profile:
        crops = [(item, TongueCrop.from_frame(p, mask, profile)) for item, p, mask in loaded]
    else:
        crops = _crop_with_population_profile(loaded)
    return [
        LabelledSample(crop, {BODY_COLOUR.key: item.label}, {}, patient=item.patient)
        for item, crop in crops
    ]


def _crop_with_population_profile(
    loaded: Iterable[tuple[LabelledPhoto, CameraRgb, Mask]],
) -> list[tuple[LabelledPhoto, TongueCrop]]:
    """Fit a profile in one pass over the photos, keeping only small uncorrected crops in memory."""
    colours, uncorrected = [], []
    for item, photo, mask in loaded:
        colours.append(compute_median_colour(photo, mask))
        crop = TongueCrop.from_frame(photo, mask)
        height, width = crop.mask.shape
        uncorrected.append(
            (item, crop, resize_image(crop_image(photo, crop.window), width, height))
        )
    profile = fit_population(np.array(colours))
    return [
        (item, replace(crop, srgb=profile.correct_frame(pixels)))
        for item, crop, pixels in uncorrected
    ]


def _parse_label(text: str, location: str) -> str:
    if normalise_search_text(text) not in _LABELS:
        labels = ", ".join(_SPELLINGS)
        message = tr("“{value}” is none of the labels {labels}.", value=text, labels=labels)
        raise StationError(f"{location}: {message}")
    return _LABELS[normalise_search_text(text)]


def _read_photo_and_mask(item: LabelledPhoto, analyser: Analyser) -> tuple[CameraRgb, Mask] | None:
    try:
        photo = read_photo(item.photo)
        segment = analyser.segment_and_assess
        mask = read_mask(item.mask) if item.mask else segment(photo, None).mask
    except ImageError as error:
        raise StationError(f"{item.photo}: {error}") from error
    if mask is not None and mask.shape != photo.shape[:2]:
        raise StationError(tr("{mask} is not the size of its photo.", mask=item.mask))
    if mask is None or not mask.any():
        log.warning(tr("Skipped {photo}: no tongue was found.", photo=item.photo))
        return None
    return photo, mask
