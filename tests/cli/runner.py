"""In-process invocation of the command line for tests."""

import json

from tongue_station.cli.main import main


def run_cli(capsys, *arguments):
    """Run a command with `--json`; return its exit status and parsed output lines."""
    status = main([*map(str, arguments), "--json"])
    return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]
