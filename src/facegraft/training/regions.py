"""Regions whose borders hold still under dense optical flow (Nirkin et al. 2017, section 3.2).

Neighbouring frames are warped onto one frame. A border counts by how much the colour changes across
it in most of them, and by how differently its two sides move. Pixels are then merged along the
weakest borders (Felzenszwalb and Huttenlocher 2004), and the regions once more by their means.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Indices, Pixels
from facegraft.kernels import kernel

MOTION_WEIGHT, FENCE_WEIGHT = 6.0, 6.0
"""The costs, in steps of 8-bit Lab, of a pixel of relative motion and of crossing `fence`."""
LEVELS = (30.0, 20), (260.0, 80)
"""For each level, how readily regions grow, and the fewest pixels in one."""
ROUND_TRIP_PX = 2.0


@dataclass(frozen=True, eq=False)
class Regions:
    numbers: Indices
    """(height, width), from 0."""
    flows_px: Floats
    """(neighbours, height, width, 2): where each pixel goes."""
    is_stable: Flags
    """The pixels that can be followed to most neighbours and back."""

    def means(self, values: Floats) -> Floats:
        """The mean of (height, width) values over each region."""
        flat = self.numbers.ravel()
        return np.asarray(np.bincount(flat, values.ravel()) / np.bincount(flat))


def stable_regions(frame: Pixels, neighbours: Sequence[Pixels], fence: Flags) -> Regions:
    """Divide an RGB uint8 frame. Regions tend to end at the edge of the mask `fence`."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.dstack(np.meshgrid(*map(np.arange, frame.shape[1::-1]))).astype(np.float32)
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    views, flows, returns = [_lab(frame)], [], []
    for neighbour in neighbours or [frame]:
        other = cv2.cvtColor(neighbour, cv2.COLOR_RGB2GRAY)
        there = estimator.calc(grey, other, None)  # type: ignore[call-overload]
        back = estimator.calc(other, grey, None)  # type: ignore[call-overload]
        flows.append(there)
        returns.append(np.linalg.norm(there + _fetch(back, grid + there), axis=2) < ROUND_TRIP_PX)
        followed = _fetch(_lab(neighbour), grid + there)
        views.append(np.where(returns[-1][..., None], followed, views[0]))

    motion = np.dstack(flows) * (MOTION_WEIGHT / np.sqrt(len(flows)))
    features = np.dstack([np.median(views, axis=0), motion, FENCE_WEIGHT * fence])
    features = features.reshape(fence.size, -1)
    numbers = np.arange(fence.size).reshape(fence.shape)
    for appetite, smallest in LEVELS:
        numbers = _merge_level(numbers, features, appetite, smallest)
    return Regions(numbers, np.array(flows), np.mean(returns, axis=0) >= 0.5)


def _lab(frame: Pixels) -> Floats:
    lab = cv2.cvtColor(cv2.GaussianBlur(frame, (3, 3), 0), cv2.COLOR_RGB2Lab)
    return lab * np.array([0.6, 1.3, 1.3], np.float32)


def _fetch(values: Floats, places: Floats) -> Floats:
    x, y = cv2.split(places)
    return cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _merge_level(numbers: Indices, features: Floats, appetite: float, smallest: int) -> Indices:
    flat = numbers.ravel()
    sizes = np.bincount(flat)
    means = np.column_stack([np.bincount(flat, column) / sizes for column in features.T])
    first = np.concatenate([numbers[:, :-1], numbers[:-1]], axis=None)
    second = np.concatenate([numbers[:, 1:], numbers[1:]], axis=None)
    pairs = np.column_stack([first, second])[first != second]
    weights = np.linalg.norm(means[pairs[:, 0]] - means[pairs[:, 1]], axis=1)
    order = np.argsort(weights, kind="stable")
    roots = _merge(pairs[order], weights[order], sizes, appetite, smallest)
    return np.asarray(np.unique(roots, return_inverse=True)[1][numbers])


@kernel
def _merge(
    pairs: Indices, weights: Floats, sizes: Indices, appetite: float, smallest: int
) -> Indices:
    parents, sizes, widest = np.arange(len(sizes)), sizes.copy(), np.zeros(len(sizes))
    for only_specks in (False, True):
        for edge in range(len(pairs)):
            a, b = _root(parents, pairs[edge, 0]), _root(parents, pairs[edge, 1])
            limit = min(widest[a] + appetite / sizes[a], widest[b] + appetite / sizes[b])
            joins = min(sizes[a], sizes[b]) < smallest if only_specks else weights[edge] <= limit
            if a != b and joins:
                parents[b], sizes[a], widest[a] = a, sizes[a] + sizes[b], weights[edge]
    for node in range(len(parents)):
        parents[node] = _root(parents, node)
    return parents


@kernel
def _root(parents: Indices, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
