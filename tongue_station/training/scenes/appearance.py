"""Random changes to the tongue's surface, the lighting and the camera."""

import torch
from torch import Tensor
from torch.nn import functional

from tongue_station.training.scenes.primitives import (
    Scenes,
    blur_image,
    create_grid,
    draw_colour,
    draw_flag,
    draw_noise,
    draw_normal,
    draw_uniform,
    smooth_step,
)


def cast_root_shadow(scenes: Scenes, points: Tensor, enabled: Tensor) -> Tensor:
    """Return the image with the upper lip's shadow across some of the roots."""
    u, v = points.split(1, 1)
    edge = draw_uniform(u, -0.95, -0.55) + draw_normal(u, 0, 0.1) * u.square()
    shadow = smooth_step(edge + draw_normal(u, 0, 0.04) * u - v, draw_uniform(u, 0.2, 0.6) ** 2)
    opacity = enabled * draw_flag(u, 0.2) * draw_uniform(u, 0.25, 0.8)
    return scenes.image * (1 - opacity * shadow * scenes.tongue)


def vary_surface(scenes: Scenes, points: Tensor, enabled: Tensor) -> Tensor:
    """Return the image with another body colour, coating, peeled patches and fissures."""
    u, v = points.split(1, 1)
    tongue = scenes.tongue * enabled
    tint = (draw_normal(u, 0, 0.06, 3) + draw_normal(u, 0.02, 0.1)).exp()
    image = scenes.image * (1 + tongue * draw_flag(u, 0.4) * (tint - 1))
    coarse, fine = draw_noise(points, 5), draw_noise(points, 48)

    radius = (u.square() + (0.8 * (v + 0.25)).square()).sqrt()
    coating = smooth_step(draw_uniform(u, 0.4, 0.85) - radius + 0.08 * coarse + 0.04 * fine, 0.3)
    pale = image.amax(1, keepdim=True) * torch.cat(
        [draw_uniform(u, 1, 1.1), draw_uniform(u, 0.9, 1), draw_uniform(u, 0.45, 1)], 1
    )
    dark = image * draw_colour(u, (0.8, 1, 0.85)) * draw_uniform(u, 0.1, 0.55) * (1 + 0.2 * fine)
    peeled = draw_flag(u, 0.35) * smooth_step(draw_noise(points, 4) - 0.3, 0.2)
    opacity = draw_flag(u, 0.25) * draw_uniform(u, 0.5, 1) * coating * (1 - peeled)
    image = image.lerp(pale.lerp(dark, draw_flag(u, 0.35)), opacity * tongue)

    cracks = smooth_step(draw_uniform(u, 0.03, 0.16) - (coarse + 0.08 * fine).abs(), 0.15)
    depth = draw_flag(u, 0.08) * draw_uniform(u, 0.3, 0.7) * smooth_step(0.85 - radius, 0.2)
    return image * (1 - cracks * depth * tongue * draw_colour(u, (0.75, 1, 1), 0.03))


def vary_camera(image: Tensor) -> Tensor:
    """Return `image` under random lighting, colour response, focus and sensor noise."""
    side = image.shape[3]
    grid = create_grid(side, image.device).expand(len(image), -1, -1, -1)
    light = (
        draw_noise(grid, 2) * draw_uniform(image, 0, 0.16)
        + grid[:, 1:] * draw_normal(image, 0.04, 0.14)
        - grid.square().sum(1, keepdim=True) * draw_uniform(image, 0, 0.35)
    )
    image = image * (light * draw_flag(image, 0.55)).exp()
    grey = image.mean(1, keepdim=True)
    saturation = draw_normal(image, -0.1, 0.3).exp()
    crosstalk = (image.roll(1, 1) - grey) * draw_normal(image, 0, 0.1, 3)
    image = (grey + (image - grey) * saturation + crosstalk) * draw_normal(image, 0, 0.04, 3).exp()
    image = (image * draw_normal(image, -0.08, 0.2).exp()).clamp(1e-3, 1)
    image = image ** draw_normal(image, 0.05, 0.22).exp()

    # A negative weight sharpens.
    image = image.lerp(blur_image(image, 1), draw_flag(image, 0.5) * draw_uniform(image, -1.2, 1))
    defocused = functional.interpolate(
        blur_image(functional.avg_pool2d(image, 4), 1), (side, side), mode="bilinear"
    )
    image = image.lerp(defocused, draw_flag(image, 0.05))
    noise = torch.randn_like(image) * draw_flag(image, 0.35) * draw_uniform(image, 0, 0.02)
    image = (image + noise).clamp(0, 1)
    return image.lerp(image.mean(1, keepdim=True), draw_flag(image, 0.05))
