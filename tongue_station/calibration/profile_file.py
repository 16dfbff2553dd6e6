"""Profile files that also name the camera and settings that the profile is valid for."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tongue_station.calibration import schemas
from tongue_station.calibration.calibration_record import Calibration
from tongue_station.calibration.data_files import translate_parse_errors
from tongue_station.calibration.profile import ColourProfile, read_profile_bytes
from tongue_station.i18n import tr
from tongue_station.serialisation import deserialise, serialise


@schemas.PROFILE_SOURCE.register
@dataclass(frozen=True)
class ProfileSource:
    """The identity, display name and settings of the camera that a profile was made for."""

    identity: str
    name: str
    settings: dict[str, float]


@dataclass(frozen=True)
class ProfileFile:
    """A profile and its source, which is None in a file from the `calibrate` command."""

    profile: ColourProfile
    source: ProfileSource | None = None

    @classmethod
    def from_calibration(cls, saved: Calibration) -> Self:
        """Return the profile of `saved` with its camera."""
        source = ProfileSource(saved.camera_identity, saved.camera_name, saved.settings)
        return cls(saved.profile, source)

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Read a profile file; raise `CalibrationError` if it is unreadable or invalid."""
        profile = ColourProfile.from_json(data := read_profile_bytes(path))
        with translate_parse_errors(tr("The file is not a colour profile, or it is damaged.")):
            source = json.loads(data).get("camera")
            return cls(profile, deserialise(ProfileSource, source) if source else None)

    def to_bytes(self) -> bytes:
        """Return the file's JSON, which `ColourProfile.from_file` also reads."""
        return json.dumps(serialise(self.profile) | {"camera": serialise(self.source)}).encode()
