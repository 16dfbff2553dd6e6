"""The columns of tables that show one set of labels per row."""

from collections.abc import Mapping

from tongue_station.domain.findings import COATING_COLOUR, PREDICTED_TYPES
from tongue_station.domain.observations import COATING_THICKNESS, SIGN_TYPES
from tongue_station.domain.signs import BARE
from tongue_station.i18n import tr

_NO_LABEL = "–"


def get_label_headings() -> list[str]:
    """Return the translated headings: each predicted finding type, then the other signs."""
    return [*(tr(finding_type.name) for finding_type in PREDICTED_TYPES), tr("Other signs")]


def format_label_cells(labels: Mapping[str, str]) -> list[str]:
    """Return a translated cell for each heading. A bare tongue fills the coating colour's cell."""
    texts = {
        entry.key: tr(entry.labels[labels[entry.key]])
        for entry in (*PREDICTED_TYPES, *SIGN_TYPES)
        if entry.key in labels
        and not (entry.sign_labels and labels[entry.key] == entry.absent_label)
    }
    if labels.get(COATING_THICKNESS.key) == BARE:
        texts[COATING_COLOUR.key] = texts.pop(COATING_THICKNESS.key)
    cells = [texts.pop(entry.key, _NO_LABEL) for entry in PREDICTED_TYPES]
    return [*cells, tr("; ").join(texts.values()) or _NO_LABEL]
