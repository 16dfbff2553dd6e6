"""The columns, units and missing values of study and training tables."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.synthetic_photos import render_photo_and_mask
from tests.workflow.importing.workbooks import write_workbook
from tongue_station import i18n
from tongue_station.analysis.tongue_crop import TongueCrop
from tongue_station.calibration.population import compute_median_colour, fit_population
from tongue_station.cli.main import main
from tongue_station.errors import StationError
from tongue_station.workflow.importing.table_reader import ColumnChoices, MappingError, TableError
from tongue_station.workflow.research.cohorts import read_table_cohort
from tongue_station.workflow.research.training_datasets import (
    LabelledPhoto,
    list_labelled_photos,
    load_labelled_samples,
)


@pytest.fixture
def write_csv(tmp_path):
    def write_rows(text):
        (tmp_path / "table.csv").write_text(text.replace(" / ", "\n"), "utf-8")
        return tmp_path / "table.csv"

    return write_rows


def format_photo_rows(header, format_row):
    """Return a table of 12 patients in 2 classes with 5 photos each."""
    rows = (format_row(index + 1, f"P{index // 5}", index // 30) for index in range(60))
    return " / ".join([header, *rows])


def create_files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("patient,group,Width,Length,Area,L*,a*,b* / 1,X,40,50,1900,53,18,9", (40, 50, 1900)),
        ("group,L,a,b,Width,Length,Area / X,53,18,9,40,50,1900", (40, 50, 1900)),
        ("group,w,L*,a* / X,40,53,18", (40,)),
        ("group,w (mm),l (px),mm_per_pixel / X,40,500,0.1", (40, 50)),
        ("group,w (mm),a (mm²),mm_per_pixel / X,40,1900,0.1", (40, 1900)),
        ("group,w (cm),l_mm,a (cm2) / X,4,50,19", (40, 50, 1900)),
        ("group,w,w_mm,mm_per_pixel / X,400,40,0.1", (40,)),
        ("group;w;lw / X;40,5;1.125", (40.5, 1.125)),
    ],
)
def test_features_are_read_from_geometry_columns_in_one_unit(write_csv, text, expected):
    (case,) = read_table_cohort(write_csv(text)).cases
    assert case.features == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("group,w (mm),l (px) / X,40,500", "is in pixels"),
        ("group,w,l,mm_per_pixel / X,40,50,0.1", "unit of the column"),
        ("group,w (mm),z,mm_per_pixel / X,40,20,0.1", "unit of the column “z”"),
        ("group,w (in) / X,2", "Choose the column for w"),
        ("group;w;l / X;40,5;50.125", "not a plain number"),
    ],
)
def test_ambiguous_unit_or_number_is_rejected(write_csv, text, message):
    with pytest.raises(TableError, match=message):
        read_table_cohort(write_csv(text))


def test_workbook_numbers_ignore_decimal_separator_of_text(tmp_path):
    rows = [["group", "w", "lw", "a"], ["X", "40,5", 1.125, 19.125]]
    (case,) = read_table_cohort(write_workbook(tmp_path / "t.xlsx", {"S": rows})).cases
    assert case.features == (40.5, 1.125, 19.125)


def test_summary_rows_and_missing_codes_are_left_out_by_name(write_csv):
    cohort = read_table_cohort(
        write_csv(
            "patient,group,w,cd / 1,Total gastrectomy,40,-1 / Mean,X,41,1 / 合计,X,82,1 / "
            "Max,X,9,1 / 2,X,-999,1 / 3,#N/A,40,1 / 4,X,40,#DIV/0! / 5,X,-1,1 / #N/A,X,40,1"
        )
    )
    assert [case.patient for case in cohort.cases] == ["1"]
    assert cohort.notes[:2] == [
        "Summary rows are left out: line 3 “Mean”, 4 “合计”, 5 “Max”.",
        "Rows left out for a missing value: 5 "
        "(line 6 “-999”, 7 “#N/A”, 8 “#DIV/0!”, 9 “-1”, 10 “#N/A”).",
    ]


def test_final_full_stop_does_not_start_another_group(write_csv):
    cohort = read_table_cohort(write_csv("group,w / 健康,40 / 健康。,41"))
    assert ({case.group for case in cohort.cases}, cohort.healthy) == ({"健康"}, "健康")


def test_summary_sheet_is_not_read(tmp_path):
    sheets = {
        "Data": [["patient", "group", "w"], [1, "X", 40]],
        "Means": [["group", "w"], ["X", 4]],
    }
    (case,) = read_table_cohort(write_workbook(tmp_path / "t.xlsx", sheets)).cases
    assert case.features == (40,)


def test_photos_are_grouped_by_participant(write_csv):
    text = format_photo_rows("ID,Participant,group,w", lambda *row: "{},{},G{},40".format(*row))
    assert len({case.patient for case in read_table_cohort(write_csv(text)).cases}) == 12


@pytest.mark.parametrize("header", ["ID,Volunteer,group,w", "Row,Volunteer,group,w"])
def test_unknown_participant_heading_requires_a_choice(write_csv, header, capsys):
    path = write_csv(format_photo_rows(header, lambda *row: "{},{},G{},40".format(*row)))
    with pytest.raises(MappingError, match=r"for patient.*Volunteer"):
        read_table_cohort(path)
    cohort = read_table_cohort(path, choices=ColumnChoices(columns=[("patient", "volunteer")]))
    assert len({case.patient for case in cohort.cases}) == 12
    main(["study", str(path), "--column", "patient=B"])
    assert "patient = B “Volunteer”" in capsys.readouterr().err


def test_covariate_is_not_mistaken_for_patient_column(write_csv):
    text = format_photo_rows("ID,age,group,w", lambda n, _, group: f"{n},{n % 11},G{group},40")
    assert len(read_table_cohort(write_csv(text)).cases) == 60


def test_training_table_groups_by_record_number(write_csv):
    notes = []
    path = write_csv("photo,label,病历号 / a.png,red,H1 / b.png,red,H1")
    items = list_labelled_photos(path, report_note=notes.append)
    assert [item.patient for item in items] == ["h1", "h1"]
    assert notes == ["Line 1: photo = A “photo”, label = B “label”, patient = C “病历号”"]


def test_training_table_prefers_photo_column_to_id(write_csv, tmp_path):
    create_files(tmp_path, "images/1.png", "images/2.png")
    (item,) = list_labelled_photos(write_csv("ID,图片,舌色 / 1,images/2.png,红"))
    assert item.photo == tmp_path / "images/2.png"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID,影像,舌色 / 1,images/2.png,红", "Choose the column for photo"),
        ("ID,图片,舌色 / 1,a.png,红 / 1,b.png,红", "Choose the column for patient"),
        ("photo,label / a.png,red / a.png,pale", "listed again"),
        ("id,label / 1,red", "does not identify one photo"),
    ],
)
def test_ambiguous_training_table_is_rejected(write_csv, tmp_path, text, message):
    create_files(tmp_path, "images/a/1.png", "images/b/1.png")
    with pytest.raises(TableError, match=message):
        list_labelled_photos(write_csv(text))


def test_training_table_error_is_translated(write_csv, monkeypatch):
    monkeypatch.setattr(i18n, "_translate", lambda text: f"<{text}>")
    with pytest.raises(StationError, match=r"^<Line 2>: <.*green.*>$"):
        list_labelled_photos(write_csv("photo,label / a.png,green"))


def test_same_named_photos_never_share_a_mask(tmp_path):
    create_files(tmp_path, "pale/1.jpg", "red/1.jpg", "red/may/1.jpg", "masks/1.png")
    with pytest.raises(StationError, match="fits both"):
        list_labelled_photos(tmp_path)
    masks = ["masks/pale/1.png", "masks/red/1.png", "masks/red/may/1.png"]
    create_files(tmp_path, *masks)
    assert [item.mask for item in list_labelled_photos(tmp_path)] == [tmp_path / m for m in masks]


def test_population_profile_segments_each_photo_once(tmp_path):
    photo, mask = render_photo_and_mask((160, 120))
    Image.fromarray(photo).save(tmp_path / "a.png")
    calls = []
    analyser = SimpleNamespace(
        segment_and_assess=lambda *_: calls.append(1) or SimpleNamespace(mask=mask)
    )
    items = [LabelledPhoto(tmp_path / "a.png", "red", "1")] * 30
    samples = load_labelled_samples(items, None, analyser)
    profile = fit_population(np.array([compute_median_colour(photo, mask)] * 30))
    assert len(calls) == len(samples) == 30
    assert np.array_equal(samples[0].crop.srgb, TongueCrop.from_frame(photo, mask, profile).srgb)
