"""Marks drawn on maps of log colour. Some belong to the photo, and some to the person.

Since it is known which is which, so is the right change in a swap's result.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from facegraft.arrays import Floats
from facegraft.training.transfer.pyramid import Resizer

STOCK = 600
# Strands and spots are drawn this many times as finely as the map, and averaged down.
_FINER = 4


@dataclass(frozen=True)
class Camera:
    """How one camera and one retoucher change a photo. Each field is (n, 1, 1, 1)."""

    contrast: Tensor
    saturation: Tensor
    sharpening: Tensor
    blur: Tensor


class Marker:
    """Each method takes or gives (n, 3, height, width) log colours about a mean of 0."""

    def __init__(self, zones: Mapping[str, Tensor], seed: int) -> None:
        self.zones, self.device = zones, zones["skin"].device
        size = height, width = zones["skin"].shape
        rng = np.random.default_rng(seed)
        self.strands, self.spots = (
            torch.tensor(np.array([[draw(rng, (width, height))] for _ in range(STOCK)])).to(
                self.device
            )
            for draw in (_strands, _spots)
        )
        self.soften, self.blur = (Resizer(size, size, r).to(self.device) for r in (2, 4))
        self.spread = {n: Resizer((n, n), size, 2).to(self.device) for n in (5, 12, 32)}
        self.x = torch.linspace(-1, 1, width, device=self.device)
        self.y = torch.linspace(-1, 1, height, device=self.device)[:, None]
        # Skin reddens in shade and in pigment, and pales in a highlight.
        self.warm = torch.tensor([0.8, 1.03, 1.2], device=self.device)[:, None, None]
        self.red = torch.tensor([0.3, 1.3, 1.0], device=self.device)[:, None, None]

    def camera(self, count: int) -> Camera:
        return Camera(
            contrast=self.uniform(count, -0.3, 0.45).exp(),
            saturation=self.uniform(count, 0.6, 1.5),
            sharpening=self.uniform(count, -0.4, 1.3),
            blur=self.uniform(count, 0.3, 1) * self.chance(count, 0.08),
        )

    def focused(self, logs: Tensor, camera: Camera) -> Tensor:
        sharp = logs + camera.sharpening * (logs - self.soften(logs))
        return torch.lerp(sharp, self.blur(logs), camera.blur)

    def graded(self, logs: Tensor, camera: Camera) -> Tensor:
        grey = logs.mean(dim=1, keepdim=True)
        return torch.lerp(grey, logs, camera.saturation) * camera.contrast

    def lit(self, logs: Tensor) -> Tensor:
        """With a cast shadow, uneven and coloured light, and sheen."""
        count = len(logs)
        angle = self.uniform(count, 0, 2 * torch.pi)
        depth = self.x * angle.cos() + self.y * angle.sin() + self.uniform(count, -0.45, 0.45)
        depth = depth + self.noise(count, 12) * self.uniform(count, -0.3, 0.4).relu()
        shade = (depth / self.uniform(count, -5.2, -2.3).exp()).sigmoid()
        shadow = shade * self.uniform(count, 0.25, 0.9) * self.chance(count, 0.55)
        glints = (self.noise(count, 12) + 0.5 * self.noise(count, 32) - 0.45).relu()
        sheen = glints * self.uniform(count, 0.3, 1.5) * self.chance(count, 0.25)
        light = 0.25 * self.noise(count, 5) + 0.07 * self.noise(count, 5, channels=3)
        tint = torch.lerp(torch.ones_like(self.warm), self.warm, self.uniform(count, -0.3, 1))
        return logs + light * self.chance(count, 0.3) - shadow * tint + sheen * self.warm

    def with_strands(self, logs: Tensor) -> Tensor:
        count = len(logs)
        cover = self.pick(self.strands, count) * self.chance(count, 0.5)
        fair = self.chance(count, 0.25)
        level = torch.lerp(self.uniform(count, -2, -0.6), self.uniform(count, -0.4, 0.4), fair)
        hair = level + self.uniform(count, -0.6, 1.2) * (1 - self.warm)
        shaded = logs - self.blur(cover) * self.uniform(count, 0, 0.4)
        return torch.lerp(shaded.exp(), hair.exp(), cover).log()

    def holes(self, count: int) -> Tensor:
        """(n, 1, height, width): 0 where something hides the face."""
        hidden = (8 * self.noise(count, 5) + 3 * self.noise(count, 12) - 1).clamp(0, 1)
        return 1 - hidden * self.chance(count, 0.15)

    def personal(self, count: int) -> Tensor:
        """What to add for moles, freckles, stubble, darker brows and make-up."""
        zones = self.zones

        def darkening(zone: Tensor, most: float, share: float) -> Tensor:
            return zone * self.uniform(count, 0.25 * most, most) * self.chance(count, share)

        def hairy() -> Tensor:
            return 1 + 0.3 * torch.randn(count, 1, *zones["skin"].shape, device=self.device)

        def tint() -> Tensor:
            return 1 + 0.25 * torch.randn(count, 3, 1, 1, device=self.device)

        spots = darkening(self.pick(self.spots, count) * (1 - zones["lips"]), 1, 0.5) * self.warm
        hair = darkening(zones["beard"] * hairy(), 0.35, 0.08)
        hair = hair + darkening(zones["brows"] * hairy(), 0.4, 0.1)
        eyes = (
            darkening(zones["lash_line"], 0.9, 0.15) + darkening(zones["lids"], 0.5, 0.12) * tint()
        )
        lips = darkening(zones["lips"], 0.7, 0.15) * self.red * tint()
        return -(spots + hair + eyes + lips) * zones["skin"]

    def uniform(self, count: int, low: float, high: float) -> Tensor:
        return torch.empty(count, 1, 1, 1, device=self.device).uniform_(low, high)

    def chance(self, count: int, share: float) -> Tensor:
        return (self.uniform(count, 0, 1) < share).float()

    def noise(self, count: int, cells: int, channels: int = 1) -> Tensor:
        coarse = torch.randn(count, channels, cells, cells, device=self.device)
        smooth: Tensor = self.spread[cells](coarse)
        return smooth

    def pick(self, stock: Tensor, count: int) -> Tensor:
        return stock[torch.randint(len(stock), (count,), device=self.device)]


def _strands(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    """The cover of single hairs and thin locks that fall from the hairline or the temples."""
    extent = np.multiply(size, _FINER)
    plane, along = np.zeros(extent[::-1], np.uint8), np.linspace(0, 1, 16)[:, None]
    for _ in range(int(np.exp(rng.uniform(0, 3.4)))):
        root = np.array([rng.uniform(0, 1), rng.uniform(-0.1, 0.15)])
        if rng.random() < 0.4:
            root = np.array([rng.choice([0.05, 0.95]) + rng.normal(0, 0.06), rng.uniform(0, 0.5)])
        tip = root + np.array([rng.normal(0, 0.18), rng.uniform(0.15, 0.75)])
        bend = (root + tip) / 2 + rng.normal(0, 0.09, 2)
        lock = (1 - along) ** 2 * root + 2 * along * (1 - along) * bend + along**2 * tip
        for _ in range(1 if rng.random() < 0.75 else rng.integers(2, 12)):
            drift = rng.normal(0, 0.008, (2, 2))
            hair = (lock + drift[0] * (1 - along) + drift[1] * along) * extent
            cv2.polylines(plane, [hair.astype(np.int32)], False, 255, int(rng.integers(1, 3)))
    return _averaged(plane, size) * np.float32(rng.uniform(0.5, 1))


def _spots(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    extent = np.multiply(size, _FINER)
    plane = np.zeros(extent[::-1], np.uint8)
    freckles = int(rng.integers(40, 400)) if rng.random() < 0.3 else 0
    for count, radii, depths in (
        (freckles, (1, 4), (20, 80)),
        (rng.integers(3, 14), (2, 7), (70, 255)),
    ):
        for centre in (rng.random((count, 2)) * extent).astype(int).tolist():
            cv2.circle(plane, centre, int(rng.integers(*radii)), int(rng.integers(*depths)), -1)
    return _averaged(plane, size)


def _averaged(plane: Floats, size: tuple[int, int]) -> Floats:
    soft = cv2.GaussianBlur(plane, (0, 0), 1.2)
    return cv2.resize(soft, size, interpolation=cv2.INTER_AREA) / np.float32(255)
