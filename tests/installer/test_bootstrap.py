import re
import subprocess
import sys
import tomllib

import pytest

import bootstrap

linux = pytest.mark.skipif(sys.platform != "linux", reason="system packages are Linux's")


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """The commands that the script would run."""
    recorded = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bootstrap, "VENV", tmp_path)
    monkeypatch.setattr(bootstrap, "create_venv", lambda _: "python")
    monkeypatch.setattr(bootstrap, "find_uv", lambda: "uv")
    monkeypatch.setattr(bootstrap, "find_missing_packages", lambda _: [])

    def record_command(*command, **_):
        recorded.append(" ".join(map(str, command)))

    monkeypatch.setattr(bootstrap, "run_command", record_command)
    monkeypatch.setattr(bootstrap, "exec_command", record_command)
    monkeypatch.setattr(bootstrap.subprocess, "run", lambda command, **_: record_command(*command))
    return recorded


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("demo --language zh_CN", "python -m tongue_station demo --language zh_CN"),
        ("run", "python -m tongue_station"),
        ("analyse a.png --json", "python -m tongue_station analyse a.png --json"),
        ("test -k store", "python -m pytest -k store"),
    ],
)
def test_arguments_pass_through(commands, capsys, argv, expected):
    bootstrap.main(argv.split())
    assert commands[-1] == expected
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("command", "extras"), [("demo", ""), ("train", "[train]"), ("test", "[dev,genicam]")]
)
def test_each_command_installs_its_extras_at_pinned_versions(commands, command, extras):
    bootstrap.main([command])
    requirements = bootstrap.VENV / "requirements.txt"
    assert commands[0].endswith(f"{bootstrap.PINS} --requirements {requirements}")
    assert requirements.read_text() == f"--editable {bootstrap.ROOT.as_uri()}{extras}"


@linux
def test_a_venv_is_recreated_only_if_its_python_version_differs(tmp_path):
    (tmp_path / "pyvenv.cfg").touch()
    (python := tmp_path / "bin" / "python").parent.mkdir()
    python.write_text("#!/bin/sh\necho Python 3.11.7")
    python.chmod(0o755)
    assert bootstrap.create_venv(tmp_path) == python
    assert subprocess.check_output([python, "-V"], text=True).startswith("Python 3.14.")
    (tmp_path / "marker").touch()
    bootstrap.create_venv(tmp_path)
    assert (tmp_path / "marker").exists()


def test_an_unobtainable_python_gives_one_sentence(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setattr(bootstrap, "PYTHON_VERSION", "3.99")
    with pytest.raises(SystemExit, match=r"^Install Python 3\.99 from python\.org, then run"):
        bootstrap.create_venv(tmp_path / "venv")


@linux
def test_an_ordinary_user_is_told_what_to_install(commands, monkeypatch, capsys):
    monkeypatch.setattr(bootstrap, "find_missing_packages", lambda _: ["libegl1"])
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 1000)
    bootstrap.prepare_system({})
    assert "sudo apt-get install --no-install-recommends libegl1" in capsys.readouterr().err
    assert commands == []


@linux
@pytest.mark.parametrize(("missing", "stopped"), [("orthanc", True), ("xvfb", False)])
def test_root_stops_only_an_orthanc_that_it_installed(commands, monkeypatch, missing, stopped):
    monkeypatch.setattr(bootstrap, "find_missing_packages", lambda _: [missing])
    monkeypatch.setattr(bootstrap, "_has_program", lambda _: True)
    monkeypatch.setattr(bootstrap.os, "geteuid", lambda: 0)
    bootstrap.prepare_system(bootstrap.TEST_PROGRAMS)
    assert commands[1].endswith(f"--no-install-recommends {missing}")
    assert ("service orthanc stop" in commands) == stopped


@linux
def test_what_does_not_load_or_run_is_missing(monkeypatch):
    libraries = {"libc.so.6": "libc6", "libnothing.so.1": "libnothing1"}
    monkeypatch.setattr(bootstrap, "LIBRARIES", libraries)
    missing = set(bootstrap.find_missing_packages({"sh": "dash", "no-such-program": "nothing"}))
    assert missing - set(bootstrap.FONT_PACKAGES) == {"libnothing1", "nothing"}


def test_every_dependency_is_pinned():
    project = tomllib.loads((bootstrap.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    names = {re.match(r"[\w.-]+", line)[0] for group in groups for line in group}
    pinned = set(re.findall(r"^(\S+)==", bootstrap.PINS.read_text("utf-8"), re.MULTILINE))
    assert {re.sub("[._]", "-", name.lower()) for name in names} - pinned == set()
