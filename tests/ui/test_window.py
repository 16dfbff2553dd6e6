import threading

import pytest

from tests.records.factories import ADMIN, PASSWORD, create_test_store
from tests.ui.window_helpers import open_signed_in_window, open_temporary_station, open_window
from tongue_station.calibration.profile import SRGB
from tongue_station.errors import StationError
from tongue_station.records.session import sign_in
from tongue_station.workflow.research import site_models


class FakeAnalysisService:
    site_weights = b"stale weights"
    device_name = ""

    def get_analyser(self):
        return None

    def check_site_models(self):
        return "Does not fit." if self.site_weights else ""


@pytest.fixture
def station(qapp):
    with open_temporary_station(FakeAnalysisService()) as station:
        yield station


def test_site_model_is_read_on_a_worker_before_the_workspace_opens(station, monkeypatch):
    release, threads = threading.Event(), []

    def read_active_model(session):
        threads.append(threading.current_thread())
        release.wait(10)
        return b"site weights"

    monkeypatch.setattr(site_models, "read_active_model", read_active_model)
    with open_signed_in_window(station) as driver:
        driver.wait_until("the read", lambda: threads)
        assert driver.window.workspace is None
        release.set()
        driver.wait_until("the patients page", driver.workspace.patients.isVisible)
        assert driver.workspace.status_bar.currentMessage() == "Does not fit."
    assert station.analysis_service.site_weights == b"site weights"
    assert threading.main_thread() not in threads


def test_unreadable_site_model_is_reported_and_the_bundled_model_is_used(station, monkeypatch):
    def raise_error(session):
        raise StationError("Unreadable model.")

    monkeypatch.setattr(site_models, "read_active_model", raise_error)
    with open_signed_in_window(station) as driver:
        assert driver.workspace.status_bar.currentMessage() == "Unreadable model."
    assert station.analysis_service.site_weights is None


def test_closing_during_the_site_model_read_closes_the_session(station):
    with open_signed_in_window(station) as driver:
        assert driver.window.close()
        assert (driver.window.session, driver.window.workspace) == (None, None)


def test_restored_calibration_is_used_without_a_restart(station, tmp_path):
    with open_temporary_station(FakeAnalysisService()) as former:
        former.camera_service.bind_profile(SRGB)
        create_test_store(former.store_directory)
        login = former.store_directory, ADMIN, PASSWORD
        with sign_in(*login, station_directory=former.directory) as session:
            session.backups.create_backup(tmp_path)
    with open_window(station) as driver:
        form = driver.window.login_page.restore_form
        form.source.edit.setText(str(tmp_path))
        form.name.setText(ADMIN)
        form.secret.setText(PASSWORD)
        form.submit_form()
        driver.wait_until_idle()
        service = station.camera_service
        assert service.resolve_profile(service.feed.acquire_frame()).profile == SRGB
