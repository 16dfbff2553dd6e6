"""The base class of repositories."""

from tongue_station.records.security.authorisation import AccessContext


class Repository:
    """A group of store operations that run with one account's permissions."""

    def __init__(self, access: AccessContext) -> None:
        self._access = access
        self._store = access.store
