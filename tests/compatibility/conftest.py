import shutil

import pytest

from tests.compatibility.fixtures import FIXTURE_DIRECTORY, PASSWORD, USER_NAME
from tests.records.factories import FakeClock
from tongue_station.records.backup.restore import restore_backup
from tongue_station.records.session import sign_in


@pytest.fixture
def backup_directory(tmp_path):
    """A writable copy of the released backup."""
    shutil.unpack_archive(FIXTURE_DIRECTORY / "backup.zip", tmp_path / "backup")
    return tmp_path / "backup"


@pytest.fixture
def store_directory(backup_directory, tmp_path):
    """A store restored from the released backup."""
    restore_backup(backup_directory, tmp_path / "records", USER_NAME, PASSWORD)
    return tmp_path / "records"


@pytest.fixture
def session(store_directory):
    """The administrator's session on the restored store, on the day of its visits."""
    with sign_in(store_directory, USER_NAME, PASSWORD, clock=FakeClock()) as session:
        yield session
