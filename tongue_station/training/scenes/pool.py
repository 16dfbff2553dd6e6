"""Training photos held on the training device, and sampled relative to the tongue's box."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
import torch
from torch import Tensor

from tongue_station.imaging.pixels import Box, Srgb8
from tongue_station.training.scenes.primitives import Scenes, sample_image


class SourcePhoto(NamedTuple):
    """A photo with its (H, W) uint8 targets, as in `Scenes`."""

    image: Srgb8
    tongue: np.ndarray
    known: np.ndarray
    box: Box
    """Of the tongue; without one, of the lips or of any central region."""
    dark_coating: bool = False
    """The coating is as dark as shadow, so lightness cannot locate the root."""


@dataclass(frozen=True)
class PhotoBatch:
    """Photos resized to one square size, with their boxes."""

    pixels: Tensor
    """(N, 5, side, side) uint8: red, green, blue, tongue, known."""
    geometry: Tensor
    """(N, 6, 1, 1): the box's centre and half size in a photo that spans [-1, 1], its width over
    its height in the original pixels, and `dark_coating`."""

    @classmethod
    def from_photos(cls, photos: Iterable[SourcePhoto], side: int, device: torch.device) -> Self:
        """Resize `photos` to `side` pixels and move them to `device`."""
        pixels, geometry = [], []
        for photo in photos:
            height, width = photo.tongue.shape
            layers = [photo.image, np.dstack([photo.tongue, photo.known])]
            method = cv2.INTER_AREA if min(height, width) > side else cv2.INTER_LINEAR
            resized = [cv2.resize(layer, (side, side), interpolation=method) for layer in layers]
            pixels.append(torch.from_numpy(np.dstack(resized)).permute(2, 0, 1).to(device))
            half_size = np.divide(photo.box[2:], (width, height))
            centre = 2 * np.divide(photo.box[:2], (width, height)) + half_size - 1
            aspect = photo.box.width / photo.box.height
            geometry.append([*centre, *half_size, aspect, photo.dark_coating])
        table = torch.tensor(geometry, dtype=torch.float32, device=device)
        return cls(torch.stack(pixels), table[..., None, None])

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: Tensor | slice) -> "PhotoBatch":
        return PhotoBatch(self.pixels[index], self.geometry[index])

    @property
    def aspect(self) -> Tensor:
        """The box's width over its height."""
        return self.geometry[:, 4:5]

    @property
    def dark_coating(self) -> Tensor:
        """1 for a photo with a dark coating, otherwise 0."""
        return self.geometry[:, 5:6]

    def to_photo_grid(self, points: Tensor) -> Tensor:
        """Convert box-relative `points` to positions in a photo that spans [-1, 1]."""
        return self.geometry[:, :2] + points * self.geometry[:, 2:4]

    def to_box_points(self, grid: Tensor) -> Tensor:
        """Invert `to_photo_grid`."""
        return (grid - self.geometry[:, :2]) / self.geometry[:, 2:4]

    def sample(self, points: Tensor) -> Scenes:
        """Return the photos at `points`, repeating the edge pixels outside the photo."""
        grid = self.to_photo_grid(points)
        layers = sample_image(self.pixels / 255, grid)
        in_photo = (grid.abs() <= 1.001).all(1, keepdim=True)
        return Scenes(layers[:, :3], layers[:, 3:4] * in_photo, layers[:, 4:])


class PhotoPool(dict[str, PhotoBatch]):
    """All training photos, by source name."""

    def draw_photos(self, weights: Mapping[str, float], count: int) -> PhotoBatch:
        """Return `count` random photos, from each source in proportion to its weight."""
        probabilities = torch.tensor(list(weights.values()), dtype=torch.float32)
        counts = torch.multinomial(probabilities, count, True).bincount(minlength=len(weights))
        batches = []
        for name, source_count in zip(weights, counts.tolist(), strict=True):
            source = self[name]
            batches.append(
                source[torch.randint(len(source), (source_count,), device=source.pixels.device)]
            )
        pixels = torch.cat([batch.pixels for batch in batches])
        geometry = torch.cat([batch.geometry for batch in batches])
        return PhotoBatch(pixels, geometry)[torch.randperm(count, device=pixels.device)]
