"""Fixtures shared with the tests of `exchange`."""

from tests.exchange.conftest import archive, clock, orthanc, output_directory, session  # noqa: F401
