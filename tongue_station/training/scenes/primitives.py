"""The scene batch, and the random numbers and image operations that scenes are built from.

Images are (N, C, H, W) float32 in [0, 1]. `points` is (N, 2, H, W): each pixel's position (u, v)
relative to the tongue's bounding box, which spans [-1, 1] on both axes, with the root at v = -1.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Scenes(NamedTuple):
    """A batch of sRGB images with their segmentation targets."""

    image: Tensor
    tongue: Tensor
    """(N, 1, H, W) fraction of each pixel that is tongue."""
    known: Tensor
    """(N, 1, H, W) weight of each pixel in the loss; 0 where the label is unknown."""


def draw_uniform(like: Tensor, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
    """Return (N, `channels`, 1, 1) uniform values, with the batch size and device of `like`."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def draw_normal(like: Tensor, mean: float, deviation: float, channels: int = 1) -> Tensor:
    """Return (N, `channels`, 1, 1) normal values, with the batch size and device of `like`."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).normal_(mean, deviation)


def draw_flag(like: Tensor, probability: float) -> Tensor:
    """Return (N, 1, 1, 1) values that are 1 with `probability` and otherwise 0."""
    return (draw_uniform(like) < probability).float()


def draw_sign(like: Tensor) -> Tensor:
    """Return (N, 1, 1, 1) values of -1 or 1."""
    return 2 * draw_flag(like, 0.5) - 1


def draw_colour(like: Tensor, rgb: tuple[float, float, float], deviation: float = 0.06) -> Tensor:
    """Return (N, 3, 1, 1) colours whose channels vary around `rgb` by a relative `deviation`."""
    return torch.cat([draw_normal(like, value, value * deviation) for value in rgb], 1)


def draw_noise(points: Tensor, cell_count: int) -> Tensor:
    """Return smooth unit-variance noise with `cell_count` cells across the tongue."""
    cells = torch.randn(len(points), 1, 2 * cell_count, 2 * cell_count, device=points.device)
    return sample_image(cells, points / 2, "reflection") * 1.5


def sample_image(image: Tensor, grid: Tensor, padding: str = "border") -> Tensor:
    """Interpolate `image` at `grid`, (N, 2, H, W) positions in which the image spans [-1, 1]."""
    return functional.grid_sample(
        image, grid.permute(0, 2, 3, 1), padding_mode=padding, align_corners=False
    )


def create_grid(side: int, device: torch.device) -> Tensor:
    """Return the (1, 2, `side`, `side`) pixel centres of a square that spans [-1, 1]."""
    steps = (torch.arange(side, device=device) + 0.5) * 2 / side - 1
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))[None]


def rotate_points(points: Tensor, radians: Tensor) -> Tensor:
    """Rotate `points` about the origin."""
    u, v = points.split(1, 1)
    cosine, sine = radians.cos(), radians.sin()
    return torch.cat([cosine * u - sine * v, sine * u + cosine * v], 1)


def smooth_step(distance: Tensor, width: Tensor | float) -> Tensor:
    """Return a ramp from 0 to 1 that is centred on `distance` = 0 and `width` wide."""
    return (distance / width + 0.5).clamp(0, 1)


def blur_image(image: Tensor, radius: int) -> Tensor:
    """Return the mean over a square of 2 × `radius` + 1 pixels."""
    size = 2 * radius + 1
    rows = functional.avg_pool2d(image, (1, size), 1, (0, radius), count_include_pad=False)
    return functional.avg_pool2d(rows, (size, 1), 1, (radius, 0), count_include_pad=False)
