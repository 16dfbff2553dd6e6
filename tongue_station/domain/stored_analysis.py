"""One entry in the history of a capture's results."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from tongue_station.domain.findings import Findings


class AnalysisOrigin(StrEnum):
    """The action that produced an analysis. The values are stored."""

    CAPTURE = "capture"
    CORRECTION = "correction"
    REANALYSIS = "reanalysis"


@dataclass(frozen=True)
class StoredAnalysis:
    """The findings, or the rejection, that one run of the models gave for a capture."""

    id: int
    analysed_at: datetime
    origin: AnalysisOrigin
    corrected: bool
    """Whether it was computed within the clinician's mask."""
    findings: Findings | None
    rejection_reason: str | None
    models: Mapping[str, str]
    """Version by model name. Empty for a photo that was rejected when it was taken."""
