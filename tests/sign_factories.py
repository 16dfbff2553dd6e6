"""Findings with fixed signs, for tests that must not depend on the bundled models."""

from dataclasses import replace

from tongue_station.domain.signs import BARE, SIGN_KEYS, SignPrediction

_GEOMETRY = {
    "fissures": {"lines": (((160.0, 100.0), (162.5, 140.0)),)},
    "tooth_marks": {"lines": (((120.0, 120.0), (122.0, 135.0)),)},
    "red_dots": {"points": ((150.0, 160.0), (170.0, 162.0))},
    "peeled": {"lines": (((140.0, 100.0), (155.0, 100.0), (150.0, 120.0)),)},
    "slippery": {},
}


def make_signs(present=(), uncertain=()):
    """Return every sign; those in `present` lie on the 320×240 synthetic tongue."""
    signs = {}
    for key in (*SIGN_KEYS, BARE):
        sign = SignPrediction(
            key in present, 0.9 if key in present else 0.05, 0.3, key in uncertain
        )
        if sign.present and key in _GEOMETRY:
            sign = replace(sign, boxes=((140, 95, 175, 165),), **_GEOMETRY[key])
        signs[key] = sign
    return signs


def add_signs(findings, present=(), uncertain=()):
    """Return `findings` with `make_signs`, and the matching count of red dots."""
    signs = make_signs(present, uncertain)
    measures = {**findings.measures, "red_spots": len(signs["red_dots"].points)}
    return replace(findings, signs=signs, measures=measures)
