"""Search terms and phonetic keys from a patient's name, number and birth date."""

import re
from datetime import date

from tongue_station.text import normalise_search_text

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_TOKEN_PATTERN = re.compile(f"[{_HAN}]|[^{_HAN}\\s\\-·•.,]+")
_MAX_TOKENS = 8
# Characters whose pinyin as a surname differs from the default.
_SURNAME_PINYIN = {
    "曾": "zeng", "单": "shan", "單": "shan", "解": "xie", "仇": "qiu", "区": "ou", "區": "ou",
    "朴": "piao", "查": "zha", "乐": "yue", "樂": "yue", "盖": "ge", "翟": "zhai", "覃": "qin",
    "缪": "miao", "尉": "yu", "召": "shao", "种": "chong", "繁": "po", "员": "yun", "折": "she",
    "秘": "bi", "都": "du", "藏": "zang", "沈": "shen", "柏": "bai", "隗": "wei", "卜": "bu",
}  # fmt: skip


def build_search_terms(number: str, name: str, birth_date: date | None) -> set[str]:
    """Return the terms whose prefixes match a patient.

    欧阳娜娜 matches 欧, 娜娜, ouyangnana, nana and oynn; A-0042 matches a0042, 0042 and 42.
    """
    digits = re.sub(r"^\D+", "", normalise_search_text(number))
    terms = {normalise_search_text(number), digits, digits.lstrip("0")}
    if birth_date:
        terms.add(birth_date.isoformat().replace("-", ""))
    name_tokens = _tokenise_name(name)
    romanisations = _romanise_tokens(name_tokens)
    for tokens in (name_tokens, *romanisations):
        terms |= {"".join(tokens[start:]) for start in range(len(tokens))[:_MAX_TOKENS]}
    for romanisation in romanisations:
        terms.add("".join(token[0] for token in romanisation))
    return terms - {""}


def compute_phonetic_key(name: str) -> str:
    """Return a key that is equal for 张三, 章三, Zhang San and San Zhang."""
    return " ".join(sorted(_romanise_tokens(_tokenise_name(name))[0]))


def is_same_name(first: str, second: str) -> bool:
    """Return whether two texts spell one name, with the surname first or last.

    张小明 equals ZHANG XIAOMING and Xiao-Ming Zhang, but not its homophone 章晓明.
    """
    tokens, other_tokens = _tokenise_name(first), _tokenise_name(second)
    has_han, other_has_han = (bool(re.search(f"[{_HAN}]", name)) for name in (first, second))
    if has_han and other_has_han:
        return "".join(tokens) == "".join(other_tokens)
    if not has_han and not other_has_han and sorted(tokens) == sorted(other_tokens):
        return True
    if other_has_han:
        tokens, other_tokens = other_tokens, tokens
    pattern = re.compile("".join(map(_build_reading_pattern, tokens)))
    rotations = (other_tokens[i:] + other_tokens[:i] for i in range(len(other_tokens)))
    return any(pattern.fullmatch("".join(rotation)) for rotation in rotations)


def _build_reading_pattern(token: str) -> str:
    """Return a regular expression for each pinyin reading of a character, or for a word itself."""
    if not re.match(f"[{_HAN}]", token):
        return re.escape(token)
    from pypinyin import Style, pinyin

    readings = pinyin(token, style=Style.NORMAL, heteronym=True)[0]
    # Documents spell ü as v, u or yu.
    spellings = {reading.replace("v", vowel) for reading in readings for vowel in ("v", "u", "yu")}
    return f"(?:{'|'.join(map(re.escape, spellings))})"


def _tokenise_name(name: str) -> list[str]:
    """Split into single Chinese characters and whole words of other scripts."""
    return [
        token for match in _TOKEN_PATTERN.findall(name) if (token := normalise_search_text(match))
    ]


def _romanise_tokens(tokens: list[str]) -> list[list[str]]:
    """Return the romanisations of `tokens`, the most likely first."""
    spaced = "".join(p if re.match(f"[{_HAN}]", p) else f" {p} " for p in tokens)
    if not re.search(f"[{_HAN}]", spaced):
        return [tokens]
    from pypinyin import lazy_pinyin  # deferred: its dictionaries are slow to load

    default = " ".join(lazy_pinyin(spaced)).split()
    preferred = [_SURNAME_PINYIN.get(tokens[0], default[0]), *default[1:]]
    return [preferred, default, [syllable.replace("v", "u") for syllable in preferred]]
