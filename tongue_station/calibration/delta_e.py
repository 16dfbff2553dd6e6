"""CIEDE2000 (CIE 142-2001), as a distance and as residuals for least squares."""

import numpy as np
from numpy.typing import ArrayLike

_DIFFERENCE_STEP = 1e-6


def compute_delta_e(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Return the ΔE00 between L*a*b* colours of shape (..., 3)."""
    return np.linalg.norm(_compute_residuals(first, second), axis=-1)


def compute_local_metric(lab: np.ndarray) -> np.ndarray:
    """Return (..., 3, 3) matrices with `norm(metric @ step)` the ΔE00 of a small step."""
    # Offset from the neutral axis, where the chroma and hue directions are undefined.
    centres = np.asarray(lab, float)[..., None, :] + np.array([0, np.pi / 1000, 0])
    steps = np.eye(3) * _DIFFERENCE_STEP
    residuals = _compute_residuals(centres - steps / 2, centres + steps / 2)
    return residuals.swapaxes(-1, -2) / _DIFFERENCE_STEP


def _compute_residuals(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Return weighted lightness, chroma and hue differences whose squares sum to ΔE00²."""
    lightness, a, b = np.moveaxis(np.array(np.broadcast_arrays(first, second), float), -1, 0)
    opponent = a * (1.5 - _compute_chroma_factor(np.hypot(a, b).mean(axis=0)) / 2) + 1j * b
    chromas, hues = np.abs(opponent), np.angle(opponent)
    hue_difference = (hues[1] - hues[0] + np.pi) % (2 * np.pi) - np.pi
    hue = np.degrees(hues[0] + hue_difference / 2) % 360
    chroma, from_mid_2 = chromas.mean(axis=0), (lightness.mean(axis=0) - 50) ** 2
    harmonics = ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    t = 1 + sum(weight * np.cos(np.radians(n * hue + phase)) for weight, n, phase in harmonics)
    d_l = (lightness[1] - lightness[0]) / (1 + 0.015 * from_mid_2 / np.sqrt(20 + from_mid_2))
    d_c = (chromas[1] - chromas[0]) / (1 + 0.045 * chroma)
    d_h = 2 * np.sqrt(chromas.prod(axis=0)) * np.sin(hue_difference / 2) / (1 + 0.015 * chroma * t)
    rotation = np.radians(60 * np.exp(-(((hue - 275) / 25) ** 2)))
    skew = -_compute_chroma_factor(chroma) * np.sin(rotation)
    return np.stack([d_l, d_c + skew * d_h, np.sqrt(1 - skew**2) * d_h], axis=-1)


def _compute_chroma_factor(chroma: np.ndarray) -> np.ndarray:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))
