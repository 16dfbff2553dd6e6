"""Exceptions whose messages are displayed to the user unchanged."""


class StationError(Exception):
    """An error whose translated message states the cause and the corrective action."""


class RecordError(StationError):
    """The request violates a validation rule of the records. Nothing was changed."""
