import numpy as np
import torch

from facegraft.perception.spectacles import LEVEL_UNIT
from facegraft.training import labels
from facegraft.training.spectacles.lesson import loss_of
from facegraft.training.spectacles.wearers import Wearers


def bare(example):
    example = example.copy()
    example.allowed[:] &= labels.ANYTHING ^ labels.EYEWEAR
    return example


def test_a_pair_differs_on_its_frames_and_not_far_from_them(example):
    inputs, wanted = Wearers([bare(example)], seed=0).batch(24)
    differences = np.abs(inputs[..., :3].astype(int) - wanted[..., :3]).max(axis=3)
    assert np.median(differences[wanted[..., 3] > 200]) > 25
    assert np.median(differences[:, -4:]) <= 3


def test_the_right_answer_has_the_least_loss(example):
    inputs, wanted = map(torch.from_numpy, Wearers([bare(example)], seed=0).batch(4))
    inputs, truth = inputs.permute(0, 3, 1, 2).float(), wanted.permute(0, 3, 1, 2).float()
    change, frames = (truth - inputs)[:, :3] / LEVEL_UNIT, (truth[:, 3:] - 64) / 16
    right, unchanged, blind = (
        loss_of(inputs, torch.cat(parts, dim=1), wanted)
        for parts in ((change, frames), (0 * change, frames), (change, 0 * frames - 4))
    )
    assert right < min(unchanged, blind)
