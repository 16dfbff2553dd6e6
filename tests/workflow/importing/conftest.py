from tests.records.conftest import clock, session, store_directory  # noqa: F401
