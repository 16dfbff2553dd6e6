"""The root convention: the tongue ends where it enters the shadow of the mouth."""

import torch
from torch import Tensor

from tongue_station.training.scenes.primitives import blur_image, smooth_step

SHADOW_LIGHTNESS_RATIO = 0.5
"""A root pixel is shadow when its L* is under this fraction of the tongue's median."""
ROOT_FRACTION = 0.3
"""Only this fraction of the tongue's length, from the top, can be trimmed."""


def find_root_shadow(image: Tensor, tongue: Tensor, length_fraction: Tensor) -> Tensor:
    """Return (N, 1, H, W) values that are 1 where the root lies in shadow.

    `image` is sRGB in [0, 1]. `length_fraction` is 0 at the top of `tongue` and 1 at its tip.
    """
    red, green, blue = (((image + 0.055) / 1.055) ** 2.4).split(1, 1)
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    lightness = blur_image(116 * luminance ** (1 / 3) - 16, max(1, image.shape[3] // 128))
    samples = torch.where(tongue > 0.5, lightness, torch.nan)[..., ::4, ::4].flatten(1)
    median = samples.nanmedian(1).values.nan_to_num(1).clamp(min=1)[:, None, None, None]
    shadow = smooth_step(SHADOW_LIGHTNESS_RATIO - lightness / median, 0.04)
    return shadow * (length_fraction < ROOT_FRACTION)
