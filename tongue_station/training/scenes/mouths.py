"""Open mouths composed from a closed-mouth photo, drawn teeth and a tongue from another photo.

The public data has almost no wrong views, so they are synthesised. The same compositing also
makes correct views; otherwise a network could learn its artefacts instead of the tongue's pose.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from tongue_station.training.scenes.pool import PhotoBatch
from tongue_station.training.scenes.primitives import (
    Scenes,
    blur_image,
    draw_colour,
    draw_flag,
    draw_noise,
    draw_normal,
    draw_sign,
    draw_uniform,
    rotate_points,
    smooth_step,
)


class _Mouth(NamedTuple):
    image: Tensor
    opening: Tensor
    """1 between the lips."""
    cavity: Tensor
    """1 in the part of the opening that the lower teeth do not cover."""
    upper_teeth: Tensor


def compose_protruding(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return correct views: the tongue lies over the lower lip."""
    half_height = draw_uniform(points, 0.25, 0.7)
    centre = torch.cat(
        [draw_normal(points, 0, 0.05), half_height - draw_uniform(points, 1, 1.3)], 1
    )
    mouth = _open_mouth(faces, points, centre, draw_uniform(points, 1.05, 1.45), half_height)
    tongue = tongues.sample(points)
    in_front = torch.maximum(mouth.opening, (points[:, 1:] > centre[:, 1:]).float())
    return _insert_tongue(mouth, tongue.image, tongue.tongue * in_front * (1 - mouth.upper_teeth))


def compose_retracted(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return wrong views: the tongue lies behind the lower teeth or lip."""
    mouth = _open_mouth_wide(faces, points)
    tongue = tongues.sample(rotate_points(points, draw_normal(points, 0, 0.3)))
    depth = smooth_step(draw_uniform(points, -1, 0) - points[:, 1:], 1.2)
    image = tongue.image * (1 - depth * draw_uniform(points, 0, 0.6))
    return _insert_tongue(mouth, image, tongue.tongue * mouth.cavity * (1 - mouth.upper_teeth))


def compose_underside(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return wrong views: the tip is raised, showing smooth mucosa, two veins and the frenulum."""
    mouth = _open_mouth_wide(faces, points)
    local = rotate_points(points, draw_normal(points, 0, 0.15))
    u, v = local.split(1, 1)
    tongue = tongues.sample(torch.cat([u, 0.15 - 0.85 * v], 1))
    image = tongue.image.lerp(blur_image(tongue.image, 3), draw_uniform(u, 0.5, 1))
    folds = draw_noise(torch.cat([u, v / 3], 1), 9)
    image = image * draw_colour(u, (1, 0.88, 0.9), 0.04) * (1 + folds * draw_uniform(u, 0.02, 0.1))
    course = draw_uniform(u, 0.2, 0.45) + v * draw_uniform(u, 0, 0.25) + 0.04 * draw_noise(local, 7)
    veins = smooth_step(draw_uniform(u, 0.03, 0.1) - (u.abs() - course).abs(), 0.12)
    veins = veins * smooth_step(v + 0.6, 0.4) * draw_uniform(u, 0.1, 1)
    image = image.lerp(image * draw_colour(u, (0.55, 0.68, 0.9)), veins)
    frenulum = smooth_step(0.02 + 0.04 * v - (u + 0.01 * folds).abs(), 0.06)
    image = image * (1 + frenulum * smooth_step(v + 0.4, 0.5) * draw_uniform(u, 0, 0.4))
    glints = smooth_step(draw_noise(local, 26) + folds - 3, 0.8) * draw_uniform(u, 0, 0.8)
    above_lip = draw_flag(u, 0.4) * (v < 0)
    visible = torch.maximum(mouth.cavity, above_lip)
    return _insert_tongue(mouth, image + (1 - image) * glints, tongue.tongue * visible)


def compose_sideways(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return wrong views: the tongue points sideways out of an upright mouth."""
    direction = draw_sign(points)
    centre = torch.cat(
        [-direction * draw_uniform(points, 0.1, 0.7), draw_uniform(points, -0.6, 0)], 1
    )
    half_width, half_height = draw_uniform(points, 0.7, 1.3), draw_uniform(points, 0.6, 1.3)
    mouth = _open_mouth(faces, points, centre, half_width, half_height)
    u, v = rotate_points(points, direction * draw_uniform(points, 0.85, 1.9)).split(1, 1)
    bend = draw_normal(u, 0, 0.25) * v.square()
    tongue = tongues.sample(torch.cat([u * draw_uniform(u, 1, 1.7) + bend, 0.9 * v], 1))
    image = tongue.image * (1 - smooth_step(points[:, 1:], 0.8) * draw_uniform(u, 0, 0.4))
    visible = torch.maximum(mouth.cavity, smooth_step(v + 0.2, 0.2) * draw_flag(u, 0.65))
    return _insert_tongue(mouth, image, tongue.tongue * visible * (1 - mouth.upper_teeth))


def cover_with_lower_jaw(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return wrong views: real photos whose tongue tip is hidden by lower teeth and a lip."""
    mouth = _open_mouth_wide(faces, points, lowest_lip=1.1)
    photo = tongues.sample(points * draw_uniform(points, 0.7, 0.9))
    jaw = (1 - mouth.cavity) * smooth_step(points[:, 1:] + 0.3, 0.8)
    return Scenes(photo.image.lerp(mouth.image, jaw), photo.tongue * (1 - jaw), photo.known)


def replace_lower_jaw(faces: PhotoBatch, tongues: PhotoBatch, points: Tensor) -> Scenes:
    """Return correct views: real photos with another lower lip and chin behind the tongue."""
    half_height = draw_uniform(points, 0.4, 0.8)
    centre = torch.cat([draw_normal(points, 0, 0.05), half_height - 1.1], 1)
    mouth = _open_mouth(faces, points, centre, draw_uniform(points, 1.05, 1.5), half_height)
    photo = tongues.sample(points)
    jaw = (1 - photo.tongue) * smooth_step(points[:, 1:] + 0.3, 0.8)
    return photo._replace(image=photo.image.lerp(mouth.image, jaw))


def _open_mouth_wide(faces: PhotoBatch, points: Tensor, lowest_lip: float = 1.35) -> _Mouth:
    half_height = draw_uniform(points, 1, 1.7)
    lower_lip = draw_uniform(points, 0.7, lowest_lip)
    centre = torch.cat([draw_normal(points, 0, 0.12), lower_lip - half_height], 1)
    return _open_mouth(faces, points, centre, draw_uniform(points, 1.05, 1.6), half_height)


def _open_mouth(
    faces: PhotoBatch, points: Tensor, centre: Tensor, half_width: Tensor, half_height: Tensor
) -> _Mouth:
    """Part the lips of `faces`, whose boxes are centred on the line between the lips."""
    x, y = ((points - centre) / half_width).split(1, 1)
    height = half_height / half_width
    lip_edge = height * (1 - x.square()).clamp(min=0) ** draw_uniform(x, 0.4, 0.7)
    outside = y.abs() - lip_edge
    # Away from the lips the displacement spreads sideways, so that the cheeks do not tear.
    spread = torch.minimum(height * (-x.square() / 3).exp(), 0.8 * y.abs())
    shift = lip_edge.lerp(torch.maximum(spread, lip_edge), ((outside - 0.3) / 1.5).clamp(0, 1))
    source_x, distance = 0.85 * x, y.abs() - shift
    # Lips that are rounded into a ring stay thick at the corners.
    rounded = draw_flag(x, 0.5)
    radius = (x.square() + (y / height).square()).sqrt().clamp(min=1e-3)
    ring_distance = (x.square() + y.square()).sqrt() * (1 - 1 / radius)
    source_x = source_x.lerp(0.6 * x / radius.sqrt(), rounded)
    outside, distance = outside.lerp(ring_distance, rounded), distance.lerp(ring_distance, rounded)
    source_y = y.sign() * distance.clamp(min=0) * faces.aspect * draw_uniform(x, 0.6, 1.2)
    face = faces.sample(torch.cat([source_x, source_y], 1)).image
    face = face.lerp(face.amax(1, keepdim=True), draw_uniform(x, -0.1, 0.35))
    face = face * draw_colour(x, (1, 1, 1), 0.04) * draw_uniform(x, 0.8, 1.45)
    opening = smooth_step(-outside - 0.015, 0.03)

    brightness = draw_uniform(x, 0.3, 1) ** 2 * (1 + 0.2 * draw_noise(points, 4) + 0.3 * y)
    interior = draw_colour(x, (0.5, 0.2, 0.22), 0.1) * brightness.clamp(min=0)
    phase = torch.asin(x.clamp(-1, 1)) * draw_uniform(x, 3, 5) + draw_normal(x, 0, 0.2)
    crown = (math.pi * phase).sin().abs() ** 0.3
    shading = (0.45 + 0.55 * crown) * (1 - 0.45 * x.square()) * draw_uniform(x, 0.7, 1.05)
    enamel = draw_colour(x, (0.92, 0.85, 0.78), 0.02) * shading
    length = (0.7 + 0.3 * crown) * smooth_step(draw_uniform(x, 0.6, 1) - x.abs(), 0.3)
    upper = smooth_step(length * draw_uniform(x, -0.1, 0.25) + outside, 0.03) * (y < 0) * opening
    lower_length = draw_uniform(x, -0.1, 0.4)
    lower = smooth_step(length * lower_length + outside, 0.03) * (y > 0) * opening
    gum = smooth_step(lower_length - 0.22 + outside, 0.04) * (y > 0)
    interior = interior.lerp(enamel, torch.maximum(upper, lower))
    interior = interior.lerp(draw_colour(x, (0.68, 0.36, 0.38)).expand_as(interior), gum * lower)
    return _Mouth(face.lerp(interior, opening), opening, opening * (1 - lower), upper)


def _insert_tongue(mouth: _Mouth, image: Tensor, alpha: Tensor) -> Scenes:
    contact_shadow = blur_image(alpha, max(1, alpha.shape[3] // 50)) * draw_uniform(alpha, 0, 0.7)
    background = mouth.image * (1 - contact_shadow)
    composite = background.lerp(image * draw_uniform(alpha, 0.7, 1), alpha)
    return Scenes(composite, alpha, torch.ones_like(alpha))
