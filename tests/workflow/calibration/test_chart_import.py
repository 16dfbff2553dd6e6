import numpy as np
import openpyxl
import pytest

from tongue_station.calibration.charts import load_builtin_chart
from tongue_station.errors import StationError
from tongue_station.training.spectra import colour
from tongue_station.workflow.calibration.chart_import import read_chart

LAB = np.array(load_builtin_chart("classic").lab_d50)
XYZ = colour.Lab_to_XYZ(LAB, colour.XYZ_to_xy([0.96422, 1, 0.82521])) * 100
BY_ROWS, BY_COLUMNS = np.arange(24), np.arange(24).reshape(4, 6).T.ravel()


def format_rows(order, format_name, separator=" ", table=LAB, digits=4):
    return "\n".join(
        separator.join([format_name(index), *(f"{x:.{digits}f}" for x in table[index])])
        for index in order
    )


def format_cgats(data, fields="SAMPLE_NAME LAB_L LAB_A LAB_B", header=""):
    return (
        f'CGATS.17\nORIGINATOR "Spektrometer für Tests"\n{header}\nBEGIN_DATA_FORMAT\n{fields}\n'
        f"END_DATA_FORMAT\nNUMBER_OF_SETS 24\nBEGIN_DATA\n# measured twice\n{data}\nEND_DATA\n"
    )


def format_patch_name(index):
    return f"{'ABCDEF'[index % 6]}{index // 6 + 1}"


SHUFFLED = np.random.default_rng(0).permutation(24)
CSV = "patch,L*,a*,b*\n" + format_rows(BY_ROWS, format_patch_name, ",")
VALID_FILES = {
    "columns, decimal commas": format_cgats(
        format_rows(BY_COLUMNS, format_patch_name, "\t").replace(".", ",")
    ),
    "row letters": format_cgats(
        format_rows(SHUFFLED, lambda index: f"{'ABCD'[index // 6]}{index % 6 + 1:02}")
    ),
    "words, upside down": format_cgats(format_rows(BY_ROWS[::-1], lambda index: '"a patch"')),
    "xyz": format_cgats(
        format_rows(SHUFFLED, lambda index: str(index + 1), table=XYZ),
        "SAMPLE_ID XYZ_X XYZ_Y XYZ_Z",
    ),
    "csv": CSV,
    "semicolons": "My chart\n\n" + CSV.replace(",", ";").replace(".", ","),
}
INVALID_FILES = {
    "23 patches": CSV.rsplit("\n", 1)[0],
    "D50": format_cgats(format_rows(BY_ROWS, str), header='WEIGHTING_FUNCTION "ILLUMINANT, D65"'),
    "neither LAB nor XYZ": format_cgats(format_rows(BY_ROWS, str), "SAMPLE_ID RGB_R RGB_G RGB_B"),
    "do not match": format_cgats(format_rows(BY_ROWS, str) + " 7"),
    "nan": CSV.replace("37.5400", "nan"),
    "3754": CSV.replace("37.5400", "3754"),
    "six greys": "name,L,a,b\n" + format_rows(SHUFFLED, lambda index: "x", ","),
    "more cells": CSV.replace(".", ","),
    "header": "",
    "one column each": CSV.replace("b*", "notes"),
    "1 MB": CSV + " " * 1_000_000,
}


@pytest.mark.parametrize("variant", VALID_FILES)
def test_file_variants_parse_to_same_chart(tmp_path, variant):
    (tmp_path / "chart.txt").write_text(VALID_FILES[variant], "utf-8")
    assert np.array(read_chart(tmp_path / "chart.txt").lab_d50) == pytest.approx(LAB, abs=0.01)


@pytest.mark.parametrize("message", INVALID_FILES)
def test_invalid_file_is_rejected_with_cause(tmp_path, message):
    (tmp_path / "chart.txt").write_text(INVALID_FILES[message], "utf-8")
    with pytest.raises(StationError, match=message):
        read_chart(tmp_path / "chart.txt")


def read_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "chart.txt").write_text(text, encoding)
    return np.array(read_chart(tmp_path / "chart.txt", encoding).lab_d50)


def format_header(header):
    return format_cgats(format_rows(BY_ROWS, str), header=header)


def add_column(heading, value):
    header, *lines = CSV.splitlines()
    return "\n".join([f"{heading},{header}", *(f"{value},{line}" for line in lines)])


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        (format_header('WEIGHTING_FUNCTION\t"ILLUMINANT, A"'), "A"),
        (format_header('WEIGHTING_FUNCTION "OBSERVER, 10 degree"'), "10°"),
        (format_header('ILLUMINATION_NAME "F11"\nOBSERVER_ANGLE "10"'), "F11, 10°"),
        (format_header("ILLUMINANT C"), "C"),
        (format_header('MEASUREMENT_SOURCE "Illumination=D50 ObserverAngle=10°"'), "10°"),
        (format_header('ILLUMINANT_WHITE_POINT_XYZ "0.9505 1 1.089"'), "XYZ 0.9505 1 1.089"),
        ("Illuminant,A\n" + CSV, "A"),
        ("D50/10°\n" + CSV, "10°"),
        ("光源：F2\n" + CSV, "F2"),
        (CSV.replace("L*", "L*(F2)"), "F2"),
        (add_column("Illuminant", "A"), "A"),
        (add_column("Observer", "10"), "10°"),
    ],
    ids=lambda value: value[:20],
)
def test_other_illuminant_or_observer_is_rejected_by_name(tmp_path, text, conditions):
    with pytest.raises(StationError, match=f"are for {conditions}\\. "):
        read_text(tmp_path, text)


def test_illuminant_in_workbook_title_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    for line in ["D65/2°", *CSV.splitlines()]:
        book.active.append(line.split(","))
    book.save(tmp_path / "chart.xlsx")
    with pytest.raises(StationError, match="are for D65"):
        read_chart(tmp_path / "chart.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        format_header('# for the D65 lamp\nDESCRIPTOR "Illuminant A room"\nILLUMINANT "D50"'),
        format_header('MEASUREMENT_SOURCE "A"\nWEIGHTING_FUNCTION "OBSERVER, 2 degree"'),
        format_header('ILLUMINANT_WHITE_POINT_XYZ "96.42 100 82.49"'),
        "D50/2° values of the chart for the D65 lamp\n" + CSV,
        add_column("Illuminant", "D50"),
        format_cgats(format_rows(BY_ROWS, str, table=XYZ / 100, digits=6), "ID XYZ_X XYZ_Y XYZ_Z"),
        "patch,X,Y,Z\n" + format_rows(BY_ROWS, str, ",", XYZ),
    ],
    ids=["comment", "lamp", "white point", "title", "column", "unit XYZ", "XYZ table"],
)
def test_d50_file_is_read(tmp_path, text):
    assert read_text(tmp_path, text) == pytest.approx(LAB, abs=0.01)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
@pytest.mark.parametrize(
    "text", [CSV.replace("patch", "色块"), format_header("# 色卡")], ids=["table", "cgats"]
)
def test_file_is_read_in_chosen_encoding(tmp_path, text, encoding):
    assert read_text(tmp_path, text, encoding) == pytest.approx(LAB, abs=0.01)
