"""Text extraction for ideographs above U+FFFF, which Qt omits from a PDF's ToUnicode maps."""

import io
import re
from collections.abc import Callable, Iterator
from typing import Any

_SUPPLEMENTARY_IDEOGRAPHS = re.compile("[\U00020000-\U0003ffff]")
_PLACEHOLDERS = range(0x3400, 0x4DB6)
"""CJK Extension A: rare ideographs of the same width that Chinese fonts include."""
_RANGE = re.compile(rb"<(\w{4})> <(\w{4})> (?:<(\w{4})>|\[([^]]*)\])")
"""A bfrange entry: the first and last glyph, then the first code point or an array of them."""


def render_with_ideographs(render: Callable[[dict[int, int]], bytes], text: str) -> bytes:
    """Return the PDF of `text`, with each ideograph above U+FFFF mapped to its code point.

    `render` takes a `str.translate` table to apply to the text. A second rendering with
    placeholders draws its glyphs in the same order, which identifies each unmapped glyph.
    """
    pdf, ideographs = render({}), sorted(set(_SUPPLEMENTARY_IDEOGRAPHS.findall(text)))
    if not ideographs:
        return pdf
    from pypdf import PdfReader, PdfWriter

    unused_codes = (code for code in _PLACEHOLDERS if chr(code) not in text)
    by_placeholder = dict(zip(unused_codes, ideographs, strict=False))
    probe = render({ord(ideograph): code for code, ideograph in by_placeholder.items()})
    probe_codes = [
        code
        for _, _, code in _iterate_glyphs(PdfReader(io.BytesIO(probe)))
        if not code or code in by_placeholder
    ]
    writer = PdfWriter(clone_from=io.BytesIO(pdf))
    unmapped = [(cmap, glyph) for cmap, glyph, code in _iterate_glyphs(writer) if not code]
    if len(unmapped) != len(probe_codes):  # the lines broke differently; no text beats wrong text
        return pdf
    for (cmap, glyph), code in zip(unmapped, probe_codes, strict=True):
        if glyph and code:  # glyph 0 stands for every character that the fonts lack
            utf16_hex = by_placeholder[code].encode("utf-16-be").hex().upper()
            entry = f"1 beginbfchar\n<{glyph:04X}> <{utf16_hex}>\nendbfchar\n".encode()
            if entry not in cmap.get_data():
                cmap.set_data(cmap.get_data().replace(b"endcmap", entry + b"endcmap"))
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def _iterate_glyphs(document: Any) -> Iterator[tuple[Any, int, int]]:
    """Yield the ToUnicode stream, glyph index and code point (0 if none) of each glyph drawn."""
    for page in document.pages:
        cmaps = {name: font["/ToUnicode"] for name, font in page["/Resources"]["/Font"].items()}
        codes = {name: _parse_codes(cmap.get_data()) for name, cmap in cmaps.items()}
        font_name = ""
        for operands, operator in page.get_contents().operations:
            if operator == b"Tf":
                font_name = operands[0]
            elif operator == b"Tj":
                glyph = int.from_bytes(operands[0].original_bytes)
                yield cmaps[font_name], glyph, codes[font_name].get(glyph, 0)


def _parse_codes(cmap: bytes) -> dict[int, int]:
    """Return the code point of each glyph in the bfrange sections of a ToUnicode map."""
    codes = {}
    for first, last, first_code, array in _RANGE.findall(cmap.partition(b"beginbfrange")[2]):
        for offset, glyph in enumerate(range(int(first, 16), int(last, 16) + 1)):
            if array:
                codes[glyph] = int(array.split()[offset].strip(b"<>"), 16)
            else:
                codes[glyph] = int(first_code, 16) + offset
    return codes
