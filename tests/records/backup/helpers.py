"""Inspection of backups and restored stores."""

import shutil
import tempfile
from pathlib import Path

from tests.records.factories import ADMIN, PASSWORD
from tongue_station.records.backup.restore import restore_backup
from tongue_station.records.session import sign_in


def find_backup_set(drive):
    """Return the only backup set in `drive`."""
    (backup_set,) = drive.glob("tongue-station-backup-*")
    return backup_set


def list_snapshots(drive):
    """Return the snapshots of every backup set in `drive`, oldest first within a set."""
    return sorted(drive.glob("tongue-station-backup-*/0*"))


def list_names(session):
    """Return the sorted names of all patients."""
    return sorted(patient.name for patient in session.patients.search_patients())


def read_snapshot_names(snapshot):
    """Return the patients' names in `snapshot`, restored without any later snapshot's changes."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        shutil.copytree(snapshot, root / "set" / snapshot.name)
        if (snapshot.parent / "images").exists():
            shutil.copytree(snapshot.parent / "images", root / "set/images")
        assert restore_backup(root / "set", root / "records", ADMIN, PASSWORD).report.ok
        with sign_in(root / "records", ADMIN, PASSWORD) as session:
            return list_names(session)


def read_tree(directory):
    """Return the content of every file under `directory`, by path."""
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def replace_store(backup_path, directory, **options):
    """Restore `backup_path` over the store in `directory` as the administrator."""
    return restore_backup(backup_path, directory, ADMIN, PASSWORD, rename_existing=True, **options)
