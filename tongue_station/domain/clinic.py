"""Clinic-wide settings."""

from dataclasses import dataclass

from tongue_station.domain import schemas


@schemas.CLINIC.register
@dataclass(frozen=True, kw_only=True)
class ClinicSettings:
    """The clinic's letterhead and the idle lock timeout."""

    name: str = ""
    contact: str = ""
    """Address and telephone number, on one line."""
    logo_png: bytes = b""
    idle_minutes: int = 10
