"""Train the scout on photos of people, which the detectors label. It takes about ten minutes."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facegraft.arrays import Floats, Pixels
from facegraft.perception import weights
from facegraft.training.export import build_network
from facegraft.training.networks import Residual, layer
from facegraft.training.scout.collage import UNSURE, Collages, Photo, label_photos
from facegraft.training.trainer import Batches, Lesson, Schedule, fingerprint

BATCH_SIZE = 16
FACE_WEIGHT = 3
"""A false alarm costs one look by a detector, and a miss costs a face."""


class Scout(nn.Module):
    """Sees about 50 px around each cell, and works at a stride of 8 to answer at one of 4."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            layer(3, 16, side=4, stride=2), layer(16, 32, side=4, stride=2), layer(32, 48, stride=2)
        )
        self.deepen = nn.Sequential(Residual(48), Residual(48))
        self.head = nn.Sequential(layer(48, 64, side=1), nn.Conv2d(64, 16, 1), nn.PixelShuffle(2))

    def forward(self, pixels: Tensor) -> Tensor:
        # In logarithms, a dim face has the contrast of a bright one.
        answers: Tensor = self.head(self.deepen(self.stem((pixels.float() / 80 + 0.08).log())))
        return answers


def lesson_of(photos: list[Photo]) -> Lesson:
    def start(seed: int) -> Batches:
        collages = Collages(photos, np.random.default_rng(seed))

        def batch(count: int, _: float) -> tuple[Pixels, Floats]:
            pictures, targets = zip(*(collages.draw() for _ in range(count)), strict=True)
            return np.stack(pictures), np.stack(targets)

        return batch

    return Lesson(start, _loss, fingerprint(pixels for pixels, _ in photos))


def _loss(_: Tensor, answers: Tensor, targets: Tensor) -> Tensor:
    """Focal loss (Lin et al. 2017) on whether a cell is a face, and errors of size and roll."""
    answers = answers.permute(0, 2, 3, 1)
    is_face, logits = targets[..., 0] == 1, answers[..., 0]
    wrong = torch.where(is_face, -logits, logits)
    weight = torch.where(is_face, FACE_WEIGHT, targets[..., 0] != UNSURE)
    presence = (weight * wrong.sigmoid() * nn.functional.softplus(wrong)).sum()
    errors = nn.functional.smooth_l1_loss(
        answers[is_face][:, 1:], targets[is_face][:, 1:], beta=0.5, reduction="sum"
    )
    return (presence + errors) / len(answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("-o", "--output", type=Path, default=weights.locate(weights.SCOUT))
    arguments = parser.parse_args()
    torch.manual_seed(0)
    lesson = lesson_of(label_photos(arguments.photos))
    build_network(Scout(), lesson, Schedule(arguments.steps, BATCH_SIZE), arguments.output)


if __name__ == "__main__":
    main()
