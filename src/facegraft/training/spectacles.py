"""Train the network that sees through spectacles, on faces that are given rendered ones."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facegraft.arrays import Pixels
from facegraft.perception import weights
from facegraft.perception.spectacles import LEVEL_UNIT, band_input, eye_square
from facegraft.training import labels
from facegraft.training.augmentation import GRAIN_LENGTH
from facegraft.training.examples import Example
from facegraft.training.export import build_network
from facegraft.training.networks import UNet, layer
from facegraft.training.occluders.solids import wear_spectacles
from facegraft.training.photometry import degrade, rephotograph
from facegraft.training.public_data import PublicData, find_eyewear
from facegraft.training.trainer import Batches, Lesson, Schedule, fingerprint
from facegraft.training.wardrobe import Occluders, Wardrobe

STOCK, RENEWAL = 800, 0.15
"""Drawing a pair costs more than a training step on it, so each is reused."""
BARE_SHARE = 0.08
"""The segmenter may take a deep fold for a frame, and then nothing must change."""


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


def loss_of(inputs: Tensor, answers: Tensor, wanted: Tensor) -> Tensor:
    """The size of the error and of its slopes, and the cross-entropy of the frames."""
    wanted = wanted.permute(0, 3, 1, 2).float()
    errors = answers[:, :3] + (inputs[:, :3] - wanted[:, :3]) / LEVEL_UNIT
    sizes = [(e * e + 1e-3).sqrt().mean() for e in (errors, errors.diff(dim=2), errors.diff(dim=3))]
    frames = (wanted[:, 3] / 128).clamp(max=1)
    missed = functional.binary_cross_entropy_with_logits(answers[:, 3], frames, 1 + frames)
    return 4 * torch.stack(sizes).sum() + missed


def small_network() -> UNet:
    return UNet(layer(4, 32, side=4, stride=2), (32, 48, 80, 112), (0, 1, 2, 1), outputs=4)


def unveiling(examples: Sequence[Example]) -> Lesson:
    def start(seed: int) -> Batches:
        wearers = Wearers(examples, seed)
        return lambda count, _: wearers.batch(count)

    return Lesson(start, loss_of, fingerprint(example.allowed for example in examples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that the segmenter learns from")
    parser.add_argument("--steps", type=int, default=14000)
    parser.add_argument("-o", "--output", type=Path, default=weights.locate(weights.SPECTACLES))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    data, segmenter = PublicData(arguments.data), weights.path_of(weights.SEGMENTER)
    examples = find_eyewear(data.lfw_parts(), segmenter) + data.studio_portraits(segmenter)
    torch.manual_seed(0)
    build_network(small_network(), unveiling(examples), Schedule(arguments.steps), arguments.output)


if __name__ == "__main__":
    main()
