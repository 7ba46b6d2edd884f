"""Faces that are given rendered spectacles, each beside its bare self."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.perception.spectacles import band_input, eye_square
from facegraft.training import labels
from facegraft.training.examples import Example
from facegraft.training.occluders.solids import wear_spectacles
from facegraft.training.photometry import degrade, rephotograph
from facegraft.training.segmenter.augmentation import GRAIN_LENGTH
from facegraft.training.segmenter.wardrobe import Occluders, Wardrobe

STOCK, RENEWAL = 800, 0.15
"""The pairs kept for reuse, and the chance of replacing one. Drawing one is slow."""
BARE_SHARE = 0.08
"""The share of pairs without spectacles, since the segmenter may take a fold for a frame."""


class Wearers:
    """Pairs of one face with and without spectacles."""

    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        bare = [
            each for each in examples if not (each.allowed & labels.LENS)[100:125, 80:144].any()
        ]
        self._wardrobe = Wardrobe(bare, Occluders(objects=False, solids=False), self.rng)
        self._grain = self.rng.standard_normal(GRAIN_LENGTH, np.float32)
        self._stock: dict[int, tuple[Example, Pixels]] = {}

    def batch(self, count: int) -> tuple[Pixels, Pixels]:
        """Network inputs, and for each the bare face with its frames' cover as a fourth channel."""
        inputs, wanted = zip(*(self._draw() for _ in range(count)), strict=True)
        return np.stack(inputs), np.stack(wanted)

    def _draw(self) -> tuple[Pixels, Pixels]:
        rng, slot = self.rng, int(self.rng.integers(STOCK))
        if slot not in self._stock or rng.random() < RENEWAL:
            self._stock[slot] = self._pair()
        wearer, bare = self._stock[slot]
        width_px = wearer.landmarks.width_px
        points_px = wearer.landmarks.points_px[:, :2] + rng.normal(0, 0.01 * width_px, 2)
        square = eye_square(points_px, width_px * rng.normal(1, 0.05))
        square = replace(square, roll_rad=square.roll_rad + rng.normal(0, 0.04))
        stacked, from_picture = band_input(wearer.pixels, points_px, square)
        wanted = cv2.warpAffine(
            bare, from_picture, stacked.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )
        seed, is_poor = rng.integers(1 << 32), rng.random() < 0.45
        for image in stacked, wanted:
            same = np.random.default_rng(seed)
            colours = rephotograph(same, np.ascontiguousarray(image[..., :3]), self._grain)
            image[..., :3] = degrade(same, colours, smallest=0.55) if is_poor else colours
        return (stacked[:, ::-1], wanted[:, ::-1]) if rng.random() < 0.5 else (stacked, wanted)

    def _pair(self) -> tuple[Example, Pixels]:
        bare = self._wardrobe.dressed() if self.rng.random() < 0.4 else self._wardrobe.plain()
        wearer, cover = bare.copy(), np.zeros_like(bare.allowed)
        if self.rng.random() > BARE_SHARE:
            cover = wear_spectacles(self.rng, wearer)
        return wearer, np.dstack([bare.pixels, cover])
