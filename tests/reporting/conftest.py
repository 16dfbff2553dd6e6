"""Fixtures shared with the tests of `exchange`."""

from tests.exchange.conftest import clock, session  # noqa: F401
