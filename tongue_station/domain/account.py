"""Staff accounts."""

from dataclasses import dataclass

from tongue_station.domain.roles import Role


@dataclass(frozen=True)
class Account:
    """A staff account. It cannot sign in unless `active`."""

    id: int
    name: str
    role: Role
    active: bool
