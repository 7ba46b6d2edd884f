"""The network that sees through spectacles, and how its answers are scored."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from facegraft.perception.spectacles import LEVEL_UNIT
from facegraft.training.examples import Example
from facegraft.training.networks import UNet, layer
from facegraft.training.spectacles.wearers import Wearers
from facegraft.training.trainer import Batches, Lesson, fingerprint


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
