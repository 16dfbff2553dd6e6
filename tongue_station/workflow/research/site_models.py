"""The history of a site's models, held in the store and so in its backups.

Each activation has a serial number, and stores a body colour model, heads or both under it. The
file of each kind with the highest number is active.
"""

from tongue_station.records.session import Session
from tongue_station.workflow.capture.analysis_service import AnalysisService

_BODY_COLOUR_PREFIX = "models/body_colour/"
_HEADS_PREFIX = "models/heads/"


def read_active_model(session: Session) -> bytes | None:
    """Return the active body colour model's weights, or None if the bundled one is in use."""
    return _read_latest_file(session, _BODY_COLOUR_PREFIX)


def apply_site_models(session: Session, service: AnalysisService) -> None:
    """Make `service` use the site's active models."""
    service.site_weights = read_active_model(session)
    service.site_heads = _read_latest_file(session, _HEADS_PREFIX)


def activate_model(session: Session, weights: bytes | None, heads: bytes | None = None) -> None:
    """Append body colour `weights`, `heads` or both to the history, which makes them active."""
    number = _get_latest_number(session) + 1
    files = {_BODY_COLOUR_PREFIX: weights, _HEADS_PREFIX: heads}
    session.files.write_files({f"{key}{number:04}": data for key, data in files.items() if data})


def roll_back_model(session: Session) -> None:
    """Delete the latest activation's files. Stored findings are unchanged."""
    suffix = f"/{_get_latest_number(session):04}"
    session.files.write_files(
        {name: None for name in _list_names(session) if name.endswith(suffix)}
    )


def _read_latest_file(session: Session, prefix: str) -> bytes | None:
    names = session.files.list_names(prefix)
    return session.files.read_file(names[-1]) if names else None


def _list_names(session: Session) -> list[str]:
    return session.files.list_names(_BODY_COLOUR_PREFIX) + session.files.list_names(_HEADS_PREFIX)


def _get_latest_number(session: Session) -> int:
    return max((int(name.rpartition("/")[2]) for name in _list_names(session)), default=0)
