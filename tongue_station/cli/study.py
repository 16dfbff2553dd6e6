"""The `study` command: comparison of tongue geometry between patient groups."""

import sys
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tongue_station.cli.output import Subparsers, add_json_option, open_progress_bar, print_result
from tongue_station.cli.records import add_store_options, open_session
from tongue_station.cli.table_options import (
    add_table_options,
    explain_mapping_errors,
    get_column_choices,
)


def register_commands(subparsers: Subparsers) -> None:
    """Add the `study` command."""
    summary = "research: test whether geometry features distinguish patient groups"
    parser = subparsers.add_parser("study", help=summary, description=summary)
    parser.add_argument(
        "table",
        type=Path,
        nargs="?",
        help="CSV or XLSX with the columns group, patient and the features; or give --store",
    )
    add_store_options(parser, required=False)
    parser.add_argument("--healthy", default="", metavar="GROUP", help="the healthy group's name")
    parser.add_argument("--min-patients", type=int, default=10, metavar="N", help="per group")
    parser.add_argument("--shuffles", type=int, default=99, metavar="N", help="permutation count")
    add_table_options(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the tables and the plot")
    add_json_option(parser)
    parser.set_defaults(run=partial(_run_study, parser))


def _run_study(parser: ArgumentParser, args: Namespace) -> int:
    if bool(args.table) == bool(args.store) or bool(args.store) != bool(args.user):
        parser.error("give either a table, or --store and --user")
    from tongue_station.reporting.pdf import start_headless_qt
    from tongue_station.study.comparison import run_study
    from tongue_station.workflow.importing.table_reader import format_mappings, read_table
    from tongue_station.workflow.research import study_output as results
    from tongue_station.workflow.research.cohorts import build_table_cohort, load_store_cohort
    from tongue_station.workflow.research.study_table import STUDY_LAYOUT

    if args.table:
        with explain_mapping_errors():
            table = read_table(args.table, STUDY_LAYOUT, args.encoding, get_column_choices(args))
            print(*format_mappings(table.mappings), sep="\n", file=sys.stderr)
            cohort = build_table_cohort(table, args.healthy)
    else:
        with open_session(args) as session:
            cohort = load_store_cohort(session, args.healthy)
    for note in cohort.notes:
        print(note, file=sys.stderr)
    with open_progress_bar() as bar:
        options = {"min_patients": args.min_patients, "shuffles": args.shuffles}
        study = run_study(cohort, progress=bar, **options)

    shapes = list(results.iter_shape_rows(study))
    if args.json:
        for row in shapes:
            print_result({"kind": "shapes", **row}, "", as_json=True)
        for comparison in study.comparisons:
            values = results.serialise_comparison(comparison)
            print_result({"kind": "comparison", **values}, "", as_json=True)
    else:
        _print_table(results.get_shape_headings(), *([*map(str, row.values())] for row in shapes))
        cells = map(results.format_comparison, study.comparisons)
        _print_table(results.get_comparison_headings(), *cells)
    print(results.format_conclusion(study), file=sys.stderr if args.json else sys.stdout)
    if args.out:
        start_headless_qt()
        results.save_study(study, args.out)
    return 0


def _print_table(*rows: Sequence[str]) -> None:
    def measure_width(text: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)

    widths = [max(map(measure_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        padded = (text + " " * (width - measure_width(text)) for text, width in cells)
        print("  ".join(padded).rstrip())
    print()
