"""Generated pictures: simulated faces, clutter without a tongue, and cut-out tongues."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from tongue_station.camera.synthetic_face import SyntheticFace, render_face
from tongue_station.imaging.colour import linear_to_srgb
from tongue_station.imaging.pixels import Box, CameraRgb, Mask, Srgb8, convert_to_8_bit


def render_random_face(seed: int) -> tuple[Srgb8, Mask]:
    """Return a simulated face and its tongue mask. One seed in six has a closed mouth."""
    uniform = np.random.default_rng(seed).uniform
    face = SyntheticFace(
        body_lab=(uniform(42, 64), uniform(11, 33), uniform(-7, 14)),
        coating_lab=(uniform(58, 76), uniform(2, 12), uniform(3, 30)),
        coating=uniform(0, 1),
        skin_lab=(uniform(36, 74), uniform(8, 17), uniform(12, 24)),
        width=uniform(0.34, 0.52),
        length=uniform(0.36, 0.58),
        fullness=uniform(1.5, 4),
        fissures=max(0, round(uniform(-6, 6))),
        tooth_marks=max(0, uniform(-1, 1)),
        tongue_out=seed % 6 > 0,
        seed=seed,
    )
    reflectance, mask = render_face(480, 360, face)
    return linear_to_srgb(reflectance), mask


def generate_clutter(rng: Generator, side: int = 256) -> Srgb8:
    """Return an image without a tongue: shapes and grids, many red or skin-coloured."""

    def sample_colour() -> list[float]:
        if rng.random() < 0.5:
            return rng.uniform(0, 255, 3).tolist()
        green = rng.uniform(0.1, 0.8)
        return (
            rng.uniform(110, 255) * np.array([1, green, green * rng.uniform(0.7, 1.2)])
        ).tolist()

    gradient = np.array([[sample_colour(), sample_colour()], [sample_colour(), sample_colour()]])
    gradient += (gradient[0, 0] - gradient) * rng.uniform(0.4, 1)
    image = cv2.resize(gradient.astype(np.uint8), (side, side))
    shape: Any
    for _ in range(rng.choice([0, 3, 12, 40])):
        shape = rng.uniform(0, side, 2), side * rng.uniform(0.1, 0.8, 2) ** 2, rng.uniform(0, 180)
        if rng.random() < 0.5:
            cv2.ellipse(image, shape, sample_colour(), -1)
        else:
            cv2.fillPoly(image, [cv2.boxPoints(shape).astype(np.int32)], sample_colour())
    if rng.random() < 0.2:
        pitch = int(rng.integers(side // 20, side // 6))
        image[: 4 * pitch + 3, : 6 * pitch + 3] = 20
        for x, y in np.ndindex(6, 4):
            image[y * pitch + 3 : (y + 1) * pitch, x * pitch + 3 : (x + 1) * pitch] = (
                sample_colour()
            )
        image = np.roll(image, rng.integers(0, side // 2, 2).tolist(), (0, 1))
    elif rng.random() < 0.7:
        shape = (side / 2, side / 2), side * rng.uniform(0.3, 0.6, 2), rng.uniform(0, 180)
        cv2.ellipse(image, shape, sample_colour(), -1)
    texture = np.ones((side, side), np.float32)
    for cells in (4, 16, 100):
        noise = rng.standard_normal((cells, cells), np.float32) * 0.25 * rng.random() ** 2
        texture += cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
    return np.clip(image * texture[..., None], 0, 255).astype(np.uint8)


def cut_out_tongue(photo: CameraRgb, mask: Mask, background: int) -> CameraRgb:
    """Return the tongue's bounding box, with the 8-bit grey level `background` outside `mask`."""
    cut_out = np.where(mask[..., None], convert_to_8_bit(photo), np.uint8(background))
    return cut_out[Box.from_mask(mask).slices]
