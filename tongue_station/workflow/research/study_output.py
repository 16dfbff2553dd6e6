"""A study's result as text, tables and files: aggregates only, never patient data."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from tongue_station.atomic_io import create_directory, write_atomically
from tongue_station.domain.findings import SHAPE
from tongue_station.exchange.spreadsheets import open_csv_writer
from tongue_station.i18n import tr
from tongue_station.reporting.study_plot import render_plot_png
from tongue_station.study.comparison import Comparison, StudyResult


def format_conclusion(study: StudyResult) -> str:
    """Return a sentence on how many comparisons are significantly above chance."""
    significant_count, total = (
        sum(c.is_significant for c in study.comparisons),
        len(study.comparisons),
    )
    if not significant_count:
        return tr("Nothing was found: of {total} comparisons, none beats chance.", total=total)
    return tr(
        "Comparisons that beat chance: {count} of {total}. That is an association among these "
        "patients, not a diagnostic test.",
        count=significant_count,
        total=total,
    )


def get_shape_headings() -> list[str]:
    """Return the translated headings of the table of shapes by group."""
    return [tr("Group"), tr("Patients"), *(tr(name) for name in SHAPE.labels.values())]


def iter_shape_rows(study: StudyResult) -> Iterator[dict[str, Any]]:
    """Yield each group's patient count, in total and by tongue shape."""
    for group, counts in study.shapes.items():
        yield {"group": group, "patients": counts.total(), **{k: counts[k] for k in SHAPE.labels}}


def get_comparison_headings() -> list[str]:
    """Return the translated headings for `format_comparison`."""
    accuracy = [tr("Accuracy"), tr("Shuffled"), "p"]
    return [
        tr("Shape"),
        tr("Groups"),
        tr("Patients"),
        *accuracy,
        tr("Features (folds that chose each)"),
    ]


def format_comparison(comparison: Comparison) -> list[str]:
    """Return a display row. Features are omitted unless significant, to avoid misreading."""
    features = ", ".join(f"{key} ({votes}/5)" for key, votes in comparison.features.items())
    return [
        tr(comparison.scope),
        comparison.name,
        "{} + {}".format(*comparison.group_sizes),
        f"{comparison.accuracy:.1%}",
        f"{fmean(comparison.null_accuracies):.1%}",
        f"{comparison.p_value:.2g}",
        features if comparison.is_significant else tr("nothing found"),
    ]


def serialise_comparison(comparison: Comparison) -> dict[str, Any]:
    """Return a comparison as a row of the CSV and JSON output."""
    features = comparison.features if comparison.is_significant else {}
    return {
        "shape": comparison.scope.lower().replace(" ", "_"),
        "group_1": comparison.groups[0],
        "group_2": comparison.groups[1],
        "patients_1": comparison.group_sizes[0],
        "patients_2": comparison.group_sizes[1],
        "accuracy": round(comparison.accuracy, 4),
        "shuffled_mean": round(fmean(comparison.null_accuracies), 4),
        "shuffled_max": round(float(max(comparison.null_accuracies)), 4),
        "shuffles": len(comparison.null_accuracies),
        "p": comparison.p_value,
        "found": comparison.is_significant,
        "features": list(features),
        "folds_agreeing": list(features.values()),
    }


def save_study(study: StudyResult, directory: Path) -> None:
    """Write two CSV tables, the plot and the summary. Needs a Qt application for fonts."""
    create_directory(directory)
    tables = {
        "shapes": iter_shape_rows(study),
        "comparisons": map(serialise_comparison, study.comparisons),
    }
    for name, (first, *rest) in tables.items():
        with open_csv_writer(directory / f"{name}.csv", list(first)) as add_row:
            for row in (first, *rest):
                add_row(
                    ["; ".join(map(str, v)) if isinstance(v, list) else v for v in row.values()]
                )
    write_atomically(directory / "plot.png", render_plot_png(study.comparisons))
    write_atomically(
        directory / "summary.txt", "\n".join([format_conclusion(study), *study.notes, ""]).encode()
    )
