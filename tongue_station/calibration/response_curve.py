"""A parametric inverse camera response (camera values to linear light) and its prior.

With u the values relative to the chart's maximum, after channel mixing:

    light = ((u + toe) / (1 + toe)) ** gamma · exp(Σ ripple_k sin kπu) + offset

Gamma, offset and ripples each have a shared term and a small per-channel term.
"""

from dataclasses import dataclass

import numpy as np

from tongue_station.calibration.profile import CURVE_LEVELS

_TOE = 0.05  # as in sRGB; the offset cancels it for a linear camera
_PRIOR_GAMMA = 2.0
_ORDERS = np.arange(1, 5)
_LUMA = np.array([0.299, 0.587, 0.114])
_HEADROOM = 1.25  # mixing can take a value past full scale
_MAX_LIGHT = 4.0  # relative to the chart's white; the upper end of the 16-bit tables

# Standard deviations of the prior: gamma, offset, ripples.
_SHARED_STD = np.array([5, 0.1, *(0.15 / _ORDERS**1.5)])
_CHANNEL_STD = np.array([0.07, 0.01, *(0.03 / _ORDERS**1.5)])
_SATURATION_STD, _HUE_SHIFT_STD = 0.2, 0.05
_CURVE_PARAMETER_COUNT = 4 * len(_SHARED_STD)
PARAMETER_COUNT = _CURVE_PARAMETER_COUNT + 7


def compute_prior_std(processed: float) -> np.ndarray:
    """Return the prior's standard deviation for each parameter.

    `processed`, 0 to 1, widens that of the hue shifts, which would only fit noise on a camera
    without colour processing.
    """
    hue_shifts = np.full(6, _HUE_SHIFT_STD * (processed + 0.01))
    return np.concatenate([_SHARED_STD, *[_CHANNEL_STD] * 3, [_SATURATION_STD], hue_shifts])


@dataclass(frozen=True, eq=False)
class ResponseCurve:
    """An inverse camera response, or a batch of them."""

    parameters: np.ndarray
    """(..., PARAMETER_COUNT); a batch is evaluated at once for finite differences."""
    brightest: np.ndarray
    """(3,) each channel's highest value on the chart."""

    def linearise_values(self, values: np.ndarray) -> np.ndarray:
        """Convert (N, 3) camera values to (..., N, 3) linear light, about 1 on the white patch."""
        mixing = self._build_mixing_matrix()
        return self._apply_curves((values / self.brightest) @ mixing.swapaxes(-1, -2))

    def to_tables(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Return a profile's `mixing` and `curves`, and the scale from `curves` to linear light."""
        mixing = self._build_mixing_matrix() * self.brightest[:, None] / self.brightest / _HEADROOM
        curves = self._apply_curves(CURVE_LEVELS[:, None] * _HEADROOM / self.brightest)
        curves = np.maximum.accumulate(np.clip(curves, 0, _MAX_LIGHT), axis=0)
        scale = float(max(curves.max(), 1e-6))
        return mixing, curves.T / scale, scale

    def _build_mixing_matrix(self) -> np.ndarray:
        """Return (..., 3, 3) matrices whose rows sum to 1, so that greys are unchanged."""
        identity = np.eye(3)
        mixing = identity + self.parameters[..., -7, None, None] * (identity - _LUMA)
        mixing += self.parameters[..., -6:-3, None] * (np.roll(identity, 1, axis=1) - identity)
        return mixing + self.parameters[..., -3:, None] * (np.roll(identity, 2, axis=1) - identity)

    def _apply_curves(self, levels: np.ndarray) -> np.ndarray:
        parts = self.parameters[..., :_CURVE_PARAMETER_COUNT].reshape(*levels.shape[:-2], 1, 4, -1)
        terms = parts[..., :1, :] + parts[..., 1:, :]
        levels = np.maximum(levels, 0)
        harmonics = np.sin(np.pi * np.minimum(levels, 1)[..., None] * _ORDERS)
        log_light = (terms[..., 0] + _PRIOR_GAMMA) * np.log((levels + _TOE) / (1 + _TOE))
        return np.exp(log_light + (terms[..., 2:] * harmonics).sum(axis=-1)) + terms[..., 1]
