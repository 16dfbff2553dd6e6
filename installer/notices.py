"""Collect third-party licence notices, and reject GPL and AGPL code."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

FILE = "THIRD-PARTY.txt"
_TEXTS = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)(?!.*\.pyc?$)", re.IGNORECASE)
_COPYLEFT = re.compile(r"\bA?GPL|(?<!Lesser )(?<!Library )General Public")
_GPL_LIBRARY = re.compile(r"(lib)?(readline|gdbm|x264|x265|postproc|fftw)", re.IGNORECASE)
_FFMPEG = re.compile(r"libav(codec|format|util)")

_EXEMPT = {"pyinstaller", "pyinstaller-hooks-contrib"}
"""What they put into a package is under Apache-2.0 or the bootloader exception."""


def find_distributions(sources: Iterable[str]) -> list[Distribution]:
    """Return the installed distributions that own the files `sources`, sorted by name."""
    used = {os.path.normcase(source) for source in sources}
    matches = [
        distribution
        for distribution in distributions()
        if any(os.path.normcase(str(file.locate())) in used for file in distribution.files or ())
    ]
    return sorted(matches, key=lambda distribution: distribution.name.lower())


def get_licence(distribution: Distribution) -> str:
    """Return the licence declared in any of the three metadata fields, or an empty string."""
    field = distribution.metadata.get_all
    classed = [c.split(" :: ")[-1] for c in field("Classifier", []) if c.startswith("License")]
    named = [text for text in field("License", []) if "\n" not in text]
    return " AND ".join(field("License-Expression") or named + classed)


def _read_licence_texts(distribution: Distribution) -> list[str]:
    files = [file for file in distribution.files or () if _LICENCE_FILE.match(file.name)]
    texts = (Path(str(file.locate())).read_text("utf-8", "replace").strip() for file in files)
    return list(dict.fromkeys(texts))


def _is_copyleft(distribution: Distribution) -> bool:
    if declared := get_licence(distribution):
        return any(
            all(_COPYLEFT.search(choice) for choice in part.split(" OR "))
            for part in declared.split(" AND ")
        )
    titles = [text[:200].upper() for text in _read_licence_texts(distribution)]
    return any(re.search("GNU (AFFERO )?GENERAL PUBLIC", title) for title in titles)


def reject_copyleft(packaged: Iterable[Distribution], libraries: Iterable[Path]) -> None:
    """Exit on GPL or AGPL code. LGPL passes, as does a choice that includes another licence."""
    rejected = [d.name for d in packaged if d.name.lower() not in _EXEMPT and _is_copyleft(d)]
    rejected += [
        library.name
        for library in libraries
        if _GPL_LIBRARY.match(library.name)
        or (_FFMPEG.match(library.name) and b"--enable-gpl" in library.read_bytes())
    ]
    if rejected:
        raise SystemExit(f"GPL or AGPL code would ship: {', '.join(rejected)}")


def format_notices(packaged: Iterable[Distribution]) -> str:
    """Return the third-party notices of Python and the `packaged` distributions."""
    # Python keeps its licence beside the standard library, or on Windows one directory above.
    library = Path(sysconfig.get_path("stdlib"))
    python = [*library.glob("LICENSE*"), *Path(sys.base_prefix).glob("LICENSE*")]
    parts = {f"Python {sys.version.split()[0]} (PSF-2.0)": [p.read_text("utf-8") for p in python]}
    for distribution in packaged:
        if distribution.name != "tongue-station":
            licence = get_licence(distribution) or "see its text"
            title = f"{distribution.name} {distribution.version} ({licence})"
            parts[title] = _read_licence_texts(distribution)
    return "\n\n".join(
        [
            (_TEXTS / "preface.txt").read_text("utf-8"),
            "\n".join(parts),
            (_TEXTS / "LGPL-3.0.txt").read_text("utf-8"),
            *(
                "\n\n".join([f"{'=' * 100}\n{title}\n{'=' * 100}", *texts])
                for title, texts in parts.items()
                if texts
            ),
        ]
    )
