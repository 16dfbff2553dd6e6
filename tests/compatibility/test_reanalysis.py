"""Re-analysis of a format-1 store with the bundled models, through the command line."""

import io

from tests.cli.runner import run_cli
from tests.compatibility.fixtures import PASSWORD, USER_NAME
from tongue_station.records.session import sign_in
from tongue_station.workflow.research import site_models


def test_reanalyse_keeps_a_signed_visit_and_replaces_an_unfit_site_model(
    store_directory, monkeypatch, capsys
):
    def reanalyse(*options):
        monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\n"))
        account = "--store", store_directory, "--user", USER_NAME, "--password-stdin"
        return run_cli(capsys, "reanalyse", *account, *options)

    with sign_in(store_directory, USER_NAME, PASSWORD) as session:
        signed = session.visits.get_visit(1)
        site_models.activate_model(session, b"weights of another architecture")
    assert reanalyse("--patient", "no such number") == (1, [])
    status, (line, *_) = reanalyse("--patient", "007")
    assert (status, line["patient_id"], line["capture"], line["status"]) == (0, "007", 1, "added")
    assert line["after"].keys() >= line["before"].keys() - {"coating_colour"}
    with sign_in(store_directory, USER_NAME, PASSWORD) as session:
        assert session.visits.get_visit(1) == signed
        first, correction, new = session.captures.list_analyses(1)
    capture = signed.captures[0]
    assert first.findings == capture.machine_findings
    assert correction.findings == capture.corrected_findings
    assert (new.corrected, new.findings.models) == (True, line["models"])
    assert new.findings.features == correction.findings.features
