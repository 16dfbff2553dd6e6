"""Fixtures for the tests of reports, exports and the PACS."""

import gc

import pytest

from tests.exchange.archive import FakeArchive
from tests.exchange.orthanc import Orthanc
from tests.records.factories import FakeClock, create_test_session
from tongue_station.domain.clinic import ClinicSettings


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def session(tmp_path, clock, qapp):
    with create_test_session(tmp_path / "records", clock=clock) as session:
        session.settings.set_clinic(
            ClinicSettings(name="Test Clinic 测试诊所", contact="1 Example Road")
        )
        yield session


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "导出 files"


@pytest.fixture
def archive():
    """A pynetdicom server that has not been started."""
    server = FakeArchive()
    yield server
    server.stop_server()
    gc.collect()  # see IGNORE_UNCLOSED_SOCKETS


@pytest.fixture
def orthanc(tmp_path):
    """An Orthanc server that has not been started."""
    server = Orthanc(tmp_path / "orthanc")
    yield server
    server.kill_server()
    gc.collect()  # see IGNORE_UNCLOSED_SOCKETS
