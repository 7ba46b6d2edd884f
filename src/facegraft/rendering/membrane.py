"""The smoothest field through given values: Laplace's equation, solved coarse to fine.

This is the correction that gradient-domain blending adds (Pérez et al. 2003, eq. 5). The grid's
edge is free, so it works where a face runs off the picture.
"""

import numpy as np

from facegraft.arrays import Floats
from facegraft.kernels import kernel

STIFFNESS = 20.0
SWEEPS = 6


def membrane(pulls: Floats, weights: Floats, *, reach_cells: float = np.inf) -> Floats:
    """(height, width, channels) through `pulls / weights` wherever a weight is about 1 or more.

    `pulls` is the values times their weights. Beyond `reach_cells` the field falls to zero.
    """
    pulls, weights = np.asarray(pulls, np.float32), np.asarray(weights, np.float32)
    return _solve(np.ascontiguousarray(pulls), np.ascontiguousarray(weights), reach_cells**-2)


@kernel
def _solve(pulls: Floats, weights: Floats, leak: float) -> Floats:
    channels = pulls.shape[2]
    all_pulls, all_weights = [pulls], [weights]
    while max(all_weights[-1].shape) > 2:
        fine_pulls, fine_weights = all_pulls[-1], all_weights[-1]
        height, width = fine_weights.shape
        pulls = np.zeros(((height + 1) // 2, (width + 1) // 2, channels), np.float32)
        weights = np.zeros(pulls.shape[:2], np.float32)
        for y in range(height):
            for x in range(width):
                weights[y // 2, x // 2] += fine_weights[y, x]
                for k in range(channels):
                    pulls[y // 2, x // 2, k] += fine_pulls[y, x, k]
        all_pulls.append(pulls)
        all_weights.append(weights)

    field = np.zeros((1, 1, channels), np.float32)
    for level in range(len(all_weights) - 1, -1, -1):
        field = _relax(field, all_pulls[level], all_weights[level], leak * 4.0**level)
    return field


@kernel
def _relax(coarse: Floats, pulls: Floats, weights: Floats, leak: float) -> Floats:
    height, width, channels = pulls.shape
    field = np.empty_like(pulls)
    for y in range(height):
        for x in range(width):
            for k in range(channels):
                field[y, x, k] = coarse[y // 2, x // 2, k]
    shares = (1 / (4 + leak + STIFFNESS * weights)).astype(np.float32)
    stiffness = np.float32(STIFFNESS)
    for sweep in range(2 * SWEEPS):
        for y in range(height):
            above, below = np.uintp(max(y - 1, 0)), np.uintp(min(y + 1, height - 1))
            for x in range((y + sweep) % 2, width, 2):
                before, after = np.uintp(max(x - 1, 0)), np.uintp(min(x + 1, width - 1))
                for k in range(channels):
                    around = field[above, x, k] + field[below, x, k]
                    around += field[y, before, k] + field[y, after, k]
                    field[y, x, k] = (around + stiffness * pulls[y, x, k]) * shares[y, x]
    return field
