"""Normalisation of user text for storage and for comparison."""

import re
import unicodedata

from tongue_station.errors import RecordError
from tongue_station.i18n import tr

MAX_LINE_LENGTH = 200
MAX_TEXT_LENGTH = 20_000

# Non-whitespace control characters, lone surrogates, zero-width space, byte order mark, and the
# bidirectional controls, which reorder the text after them.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\u200b\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)


def remove_invisible(text: str) -> str:
    """Return `text` without control characters other than whitespace."""
    return _INVISIBLE.sub("", text)


def normalise_multiline(text: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Return stripped NFC text without invisible characters; `RecordError` if it is too long."""
    if len(text) > max_length:
        raise RecordError(tr("The text is longer than {limit} characters.", limit=max_length))
    return unicodedata.normalize("NFC", remove_invisible(text)).strip()


def normalise_line(text: str) -> str:
    """Like `normalise_multiline`, collapsing whitespace, for up to `MAX_LINE_LENGTH` characters."""
    return " ".join(normalise_multiline(text, MAX_LINE_LENGTH).split())


def fold_case(text: str) -> str:
    """Return a key that ignores case, character width and repeated whitespace."""
    return " ".join(unicodedata.normalize("NFKC", remove_invisible(text)).casefold().split())


def normalise_search_text(text: str) -> str:
    """Fold case and remove accents, spaces and punctuation: O'Brien becomes obrien."""
    return "".join(c for c in unicodedata.normalize("NFKD", fold_case(text)) if c.isalnum())
