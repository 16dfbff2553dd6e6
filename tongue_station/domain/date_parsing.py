"""Parsing of year-first dates in user input."""

import re
from datetime import date

from tongue_station.text import fold_case

_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(?:(\d\d?) ?(?:[-/.月] ?(?:(\d\d?) ?[日号]?)?)?)?")


def parse_date_prefix(text: str) -> str | None:
    """Return the digits of a full or partial date: 1980/3/5 is 19800305, 1980年3月 is 198003."""
    match = _YEAR_FIRST.fullmatch(fold_case(text))
    return match and "".join(part.zfill(2) for part in match.groups() if part)


def parse_year_first_date(text: str) -> date | None:
    """Parse 1980-03-05, 1980/3/5, 1980.3.5, 1980年3月5日 or 19800305; otherwise return None."""
    digits = parse_date_prefix(text) or fold_case(text)
    try:
        return date.fromisoformat(digits) if re.fullmatch(r"\d{8}", digits) else None
    except ValueError:
        return None
