"""Helpers that drive the main window with the simulated camera."""

from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import Qt

from tests.records.factories import ADMIN, PASSWORD, create_test_store
from tongue_station.records.session import sign_in
from tongue_station.ui.selftest_driver import WindowDriver
from tongue_station.ui.translation import set_language
from tongue_station.ui.window import MainWindow
from tongue_station.workflow.station import StationOptions, open_station

WINDOW_SIZE = 1366, 768
SPACE, ESCAPE = Qt.Key.Key_Space, Qt.Key.Key_Escape


@contextmanager
def open_temporary_station(analysis_service, **options):
    """Yield a station in a temporary directory that uses `analysis_service`."""
    with open_station(StationOptions(**options), temporary=True) as station:
        yield replace(station, analysis_service=analysis_service)


@contextmanager
def open_window(station, language="en", find_printer=None):
    """Yield a driver for a new main window, and close the window afterwards."""
    window = MainWindow(station, language, find_printer)
    try:
        yield WindowDriver(window, WINDOW_SIZE)
    finally:
        window.close()
        window.deleteLater()
        set_language("en")


@contextmanager
def open_signed_in_window(station, **options):
    """Create the store and yield a driver signed in as the administrator."""
    create_test_store(station.store_directory)
    with open_window(station, **options) as driver:
        driver.window.open_workspace(sign_in(station.store_directory, ADMIN, PASSWORD))
        yield driver


def select_patient(driver, patient):
    """Scan the patient's card and wait for the capture page."""
    driver.wait_until("the workspace", driver.workspace.isVisible)
    driver.scan_card(patient.number)
    driver.wait_until("the capture screen", driver.workspace.capture.isVisible)


def take_photo(driver):
    """Press the shutter key, wait for the result and return the capture job."""
    driver.press_key(SPACE)
    driver.wait_until(
        "the photo", driver.workspace.capture.result_panel.isVisible, raise_on_error=False
    )
    driver.wait_until_idle()
    return driver.workspace.capture.job


def accept_photo(driver):
    """Accept the displayed photo and return the review page."""
    driver.press_enter()
    driver.wait_until("the visit", lambda: driver.workspace.visit.review.canvas.loaded_capture)
    driver.wait_until_idle()
    return driver.workspace.visit.review
