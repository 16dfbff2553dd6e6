import io
import json

import pytest
from PIL import Image

from tests.records.factories import ADMIN, PASSWORD, add_patient, make_frame
from tongue_station.cli.main import main
from tongue_station.domain.roles import Role


@pytest.fixture
def run_store_command(store_directory, monkeypatch, capsys):
    def run_command(command, *options, user=ADMIN, password=PASSWORD, store=store_directory):
        monkeypatch.setattr("sys.stdin", io.StringIO(password + "\n"))
        common = "--store", store, "--user", user, "--password-stdin", "--json"
        status = main([str(part) for part in (command, *options, *common)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run_command


def test_init_import_backup_restore_and_verify_round_trip(run_store_command, tmp_path):
    status, (created,), _ = run_store_command("init")
    assert (status, len(created["recovery_key"])) == (0, 39)
    assert "already records" in run_store_command("init")[2]

    Image.new("RGB", (320, 240), "grey").save(tmp_path / "wall.png")
    (tmp_path / "list.csv").write_text(
        "patient_id,name,photo,date\n007,Test,wall.png,2020-01-02\n8,Other,absent.png,"
    )
    for options, expected_status in (
        (["--preview"], "ready"),
        (["--srgb"], "saved"),
        ([], "skipped"),
    ):
        status, lines, _ = run_store_command("import", tmp_path / "list.csv", *options)
        assert (status, [line["status"] for line in lines]) == (1, [expected_status, "error"])
        assert lines[0]["message"].startswith("Kept without findings") == (
            expected_status == "saved"
        )

    assert run_store_command("backup", "--out", tmp_path / "drive")[0] == 0
    assert run_store_command("verify", "--backup", tmp_path / "drive")[0] == 0
    assert "already records" in run_store_command("restore", "--from", tmp_path / "drive")[2]
    assert (
        run_store_command("restore", "--from", tmp_path / "drive", store=tmp_path / "other")[0] == 0
    )
    status, (report,), _ = run_store_command("verify", store=tmp_path / "other")
    assert (status, report["ok"], report["patients"], report["captures"]) == (0, True, 1, 1)


@pytest.mark.parametrize("corrupt_glob", ["images/*/*", "records.db"])
def test_verify_fails_on_corruption(run_store_command, session, store_directory, corrupt_glob):
    session.captures.save_frame(add_patient(session).id, make_frame())
    session.close()
    next(store_directory.glob(corrupt_glob)).write_bytes(b"rot" * 5000)
    status, (report,), _ = run_store_command("verify")
    assert (status, report["ok"], "damaged" in report["problems"][0]) == (1, False, True)
    assert list(report) == ["ok", "patients", "captures", "problems", "images_copied"]


def test_backup_includes_the_calibration_and_reports_a_shared_disk(
    run_store_command, session, tmp_path, monkeypatch
):
    session.close()
    monkeypatch.setattr("tongue_station.workflow.station.get_data_directory", lambda: tmp_path)
    calibration_path = tmp_path / "station/calibration.json"
    calibration_path.parent.mkdir()
    calibration_path.write_text("{}")
    assert "not safe" in run_store_command("backup", "--out", tmp_path / "drive")[2]
    calibration_path.unlink()
    run_store_command("restore", "--from", tmp_path / "drive", "--set-aside")
    assert calibration_path.read_text() == "{}"


def test_commands_enforce_passwords_and_roles(run_store_command, session, tmp_path):
    for role in (Role.CLINICIAN, Role.TECHNICIAN):
        session.accounts.add_account(role, PASSWORD, role)
    session.close()
    (tmp_path / "list.csv").write_text("patient_id,name\n1,Test")
    for (status, lines, error), reason in (
        (run_store_command("verify", password="not the password"), "password is wrong"),
        (
            run_store_command("import", tmp_path / "list.csv", user="technician"),
            "role (Technician)",
        ),
        (
            run_store_command("backup", "--out", tmp_path / "drive", user="clinician"),
            "role (Clinician)",
        ),
    ):
        assert (status, lines, reason in error) == (1, [], True)
