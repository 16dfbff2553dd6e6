"""Commands print the released `--json` keys, and exports keep their released identifiers."""

import io
import json
from pathlib import Path

import pydicom
import pytest

from tests.cli.runner import run_cli
from tests.compatibility.fixtures import (
    PASSWORD,
    USER_NAME,
    assert_command_output,
    read_fixture_json,
    write_command_inputs,
)
from tests.exchange.visits import grant_research_consent
from tongue_station.records.session import sign_in

COMMANDS = read_fixture_json("commands.json")
IDENTIFIERS = read_fixture_json("identifiers.json")


@pytest.fixture
def run_command(qapp, capsys, monkeypatch, store_directory):
    """A function that runs a command line beside the restored store and returns its JSON lines."""
    monkeypatch.chdir(store_directory.parent)
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\n"))

    def run_arguments(arguments):
        exit_status, lines = run_cli(capsys, *arguments.split())
        assert exit_status == 0
        return lines

    return run_arguments


def export_visits(run_command, export_format, mode):
    """Export the restored store, and return the paths of the written files by file name."""
    with sign_in(Path("records"), USER_NAME, PASSWORD) as session:
        grant_research_consent(session)
    lines = run_command(
        f"export --store records --user {USER_NAME} --password-stdin --out exports "
        f"--format {export_format} {'--deidentify' if mode == 'deidentified' else ''}"
    )
    return {Path(path).name: Path(path) for line in lines for path in line["files"]}


# The slow `bench` command runs once, in tests/cli/test_bench.py, which compares its output.
@pytest.mark.parametrize("command_name", [name for name in COMMANDS if name != "bench"])
def test_json_output_is_compatible(run_command, tmp_path, command_name):
    write_command_inputs(tmp_path)
    assert_command_output(command_name, run_command(COMMANDS[command_name]["arguments"]))


@pytest.mark.parametrize("mode", ["named", "deidentified"])
def test_dicom_uids_and_pseudonyms_are_unchanged(run_command, mode):
    paths = export_visits(run_command, "dicom", mode)
    for expected in IDENTIFIERS["dicom"][mode]:
        dataset = pydicom.dcmread(paths[expected["file"]])
        actual = {keyword: dataset.get(keyword) for keyword in expected}
        if expected["file"].endswith("-report.dcm"):  # its content differs from format 1's
            assert actual["SOPInstanceUID"] != expected["SOPInstanceUID"]
            actual["SOPInstanceUID"] = expected["SOPInstanceUID"]
        assert actual | {"file": expected["file"]} == expected


@pytest.mark.parametrize("mode", ["named", "deidentified"])
def test_fhir_ids_are_unchanged(run_command, mode):
    paths = export_visits(run_command, "fhir", mode)
    for expected in IDENTIFIERS["fhir"][mode]:
        text = paths[expected["file"]].read_text(encoding="utf-8")
        resources = [entry["resource"] for entry in json.loads(text)["entry"]]
        actual_ids = {f"{resource['resourceType']}/{resource['id']}" for resource in resources}
        assert actual_ids >= set(expected["ids"])
        assert all(f'"{urn}"' in text for urn in expected["urns"])
