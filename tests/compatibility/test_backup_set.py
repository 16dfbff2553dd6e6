"""A format-1 backup set is verified, continued and erased from by the migrated store."""

import shutil

import pytest

from tests.compatibility.fixtures import PASSWORD, USER_NAME
from tests.records.backup.helpers import list_snapshots, read_tree
from tongue_station.records.backup.restore import restore_backup
from tongue_station.records.repositories.erasures import list_erased_uids
from tongue_station.records.session import sign_in


def test_snapshot_verifies_without_modification(session, backup_directory):
    expected_files = read_tree(backup_directory)
    report = session.backups.verify_backup(backup_directory)
    assert (report.ok, report.patient_count, report.capture_count) == (True, 4, 2)
    assert read_tree(backup_directory) == expected_files


def test_set_is_continued_and_erasure_retains_its_history(session, backup_directory):
    assert session.backups.create_backup(backup_directory).images_copied == 0
    session.patients.erase_patient(session.captures.get_capture(2).patient_id)
    session.backups.create_backup(backup_directory)
    reports = map(session.backups.verify_backup, list_snapshots(backup_directory))
    assert [(r.ok, r.patient_count, r.capture_count) for r in reports] == [(True, 3, 1)] * 3


def test_erasure_in_format_1_is_known_after_migration(session):
    with session._access.store.acquire_connection() as db:
        assert len(list_erased_uids(db)) == 1  # T000004


@pytest.mark.parametrize("migrated", [True, False])
def test_restore_over_a_store_from_format_1_carries_changes_over(
    backup_directory, tmp_path, migrated
):
    (snapshot,) = list_snapshots(backup_directory)
    directory = shutil.copytree(snapshot, tmp_path / "records")
    if migrated:
        with sign_in(directory, USER_NAME, PASSWORD) as session:
            session.patients.erase_patient(session.patients.find_by_number("007").id)
    result = restore_backup(snapshot, directory, USER_NAME, PASSWORD, rename_existing=True)
    assert (result.report.patient_count, result.replaced_unreadable) == (4 - migrated, False)
    assert list(directory.glob("before-upgrade-*")) == []
