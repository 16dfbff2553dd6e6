from tests.cli.runner import run_cli
from tests.compatibility.fixtures import assert_command_output


def test_bench_reports_timing_of_each_step(qapp, capsys):
    status, lines = run_cli(capsys, "bench", "--size", 320, 240)
    assert status == 0
    assert {"Pixels to all findings", "Encrypt and save", "Make a report"} < {
        line["step"] for line in lines
    }
    assert all(line["ms"] > 0 for line in lines)
    assert_command_output("bench", lines)
