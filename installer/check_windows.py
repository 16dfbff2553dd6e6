"""Check the Windows installer, on Windows or under Wine."""

import shutil
import subprocess
from pathlib import Path

from bootstrap import print_status, run_command
from smoke_test import SmokeTest, hash_files, require_condition


def check_setup(setup: Path, program_files: Path, directory: Path, *wine: str) -> None:
    """Install, use, upgrade and remove `setup`; the screenshots remain in `directory`."""
    home = program_files / "Tongue Station"
    require_condition(
        not home.exists(), f"{home} exists, and this check would remove the station there"
    )
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    run_command(*wine, setup, "/S")
    try:
        smoke_test = SmokeTest([*wine, home / "tongue-station.exe"], directory)
        smoke_test.check_all_commands()
        SmokeTest([*wine, home / "TongueStation.exe"], directory).run_station(
            "selftest", "--out", "windowed"
        )
        require_condition(
            (directory / "windowed" / "report.pdf").exists(), "the windowed program left no report"
        )

        # The worst case: records inside the installation directory.
        store_copy = shutil.copytree(directory / smoke_test.store, home / "records")
        records = hash_files(store_copy)
        (stale := home / "_internal" / "of-an-older-version.dll").touch()
        run_command(*wine, setup, "/S")
        require_condition(not stale.exists(), "an upgrade left an older file")
        smoke_test.check_store()
    finally:
        # With _?=DIRECTORY the uninstaller does not detach, so its exit can be awaited.
        uninstaller = shutil.copy(home / "Uninstall.exe", directory)
        _run_uninstaller(uninstaller, home, *wine)
    require_condition(
        hash_files(home) == records, "removal changed the records, or left files behind"
    )
    shutil.rmtree(home)
    print_status(f"Passed. The screenshots are in {directory}")


def _run_uninstaller(uninstaller: str | Path, home: Path, *wine: str) -> None:
    windows_path = (
        subprocess.check_output(["winepath", "-w", home], text=True).strip() if wine else home
    )
    run_command(
        *wine, uninstaller, "/S", *f"_?={windows_path}".split(" ")
    )  # NSIS takes no quotes around it
