"""A row of fragments as runs of one triangle each, for use inside kernels."""

import numpy as np

from facegraft.arrays import Floats, Indices, Scalar
from facegraft.kernels import inlined, kernel
from facegraft.rendering.rasteriser import corner_weights

RUN_PX = 64
"""No run is longer."""
# The columns of a run, after its triangle's three corners.
TRIANGLE, START, END, OPEN = 3, 4, 5, 6


@kernel
def find_runs(
    nearest: Indices, y: int, triangles: Indices, planes: Floats, runs: Indices, mixes: Floats
) -> int:
    """Split a row into short runs of one triangle, along which every attribute steps evenly.

    `runs` is unsigned, so that Numba drops its checks for negative indices. `mixes` gets the
    corners' weights at each run's start, then their steps.
    """
    # Without a branch, which the processor would guess wrongly at every edge.
    edges, start = 0, 0
    for x in range(1, len(nearest)):
        runs[np.uintp(edges), END] = x
        edges += (nearest[x] != nearest[x - 1]) | (x % RUN_PX == 0)
    runs[edges, END] = len(nearest)
    count = 0
    for edge in range(edges + 1):
        index, end = nearest[start], int(runs[edge, END])
        if index >= 0:
            first = corner_weights(planes, index, start, y)
            last = corner_weights(planes, index, end - 1, y)
            per_step = np.float32(1) / np.float32(max(end - 1 - start, 1))
            for corner in range(3):
                runs[count, corner], mixes[count, corner] = triangles[index, corner], first[corner]
                mixes[count, 3 + corner] = (last[corner] - first[corner]) * per_step
            runs[count, TRIANGLE], runs[count, START], runs[count, END] = index, start, end
            runs[count, OPEN] = True
            count += 1
        start = end
    return count


@inlined
def along_run(
    values: Floats, k: int, runs: Indices, mixes: Floats, run: int
) -> tuple[Scalar, Scalar]:
    """Column `k` of per-vertex values at the start of a run, and its step."""
    a, b, c = values[runs[run, 0], k], values[runs[run, 1], k], values[runs[run, 2], k]
    start = a * mixes[run, 0] + b * mixes[run, 1] + c * mixes[run, 2]
    return start, a * mixes[run, 3] + b * mixes[run, 4] + c * mixes[run, 5]
