"""A face's look: a small grey crop, level and centred, to compare with those of other frames.

It tells whether a face is still the same one from moment to moment, with no recogniser.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import Square, crop, square_around

PATCH_SIZE = 96
PATCH_SCALE = 1.2
LOOK_SIZE = 48
CELLS = 6
FLAT = 3e-5
"""The power of detail below which a cell is taken to be blank."""
_FLOW_POINTS = np.mgrid[24:73:12, 24:73:12].reshape(2, -1).T.astype(np.float32, order="C")
_FLOW_WINDOW = (17, 17)
_FLOW_TOLERANCE = 0.5


@dataclass(frozen=True, eq=False)
class Patch:
    square: Square
    grey: Pixels

    @staticmethod
    def of(pixels: Pixels, face: Landmarks) -> Patch:
        square = square_around(face, PATCH_SCALE)
        return Patch(square, cv2.cvtColor(crop(pixels, square, PATCH_SIZE), cv2.COLOR_RGB2GRAY))

    @property
    def look(self) -> Pixels:
        return cv2.resize(self.grey, (LOOK_SIZE, LOOK_SIZE), interpolation=cv2.INTER_AREA)


def fine_contrast(look: Pixels) -> Floats:
    """What is left of a look without its light."""
    level = cv2.log(look + np.float32(20))
    return cv2.GaussianBlur(level, (0, 0), 0.6) - cv2.GaussianBlur(level, (0, 0), 2)


def detail_of(look: Pixels) -> Floats:
    """What `unlikeness` compares: fine contrast, with unit power in each cell. (cells, pixels)."""
    fine, side = fine_contrast(look), LOOK_SIZE // CELLS
    cells = fine.reshape(CELLS, side, CELLS, side).swapaxes(1, 2).reshape(CELLS**2, -1)
    return np.asarray(cells / np.sqrt(np.square(cells).sum(1, keepdims=True) + FLAT * side**2))


def unlikeness(first: Floats, second: Floats) -> Floats:
    """Of two details, or of stacks of them that broadcast.

    Only the better half of the cells counts, so a hand may cover the rest. Neighbouring frames
    give about 0.02, strangers in one studio pose 0.3, and strangers at large 0.65.
    """
    distances = np.sort(np.square(first - second).sum(axis=-1) / 2, axis=-1)
    return np.asarray(distances[..., : CELLS**2 // 2].mean(axis=-1))


def motion_between(earlier: Patch, later: Patch) -> Floats:
    """The (2, 3) similarity that carries the face from one frame to the next.

    The patches are aligned by their landmarks already, so the optical flow that is left between
    them is the landmarks' own jitter.
    """
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        earlier.grey,
        later.grey,
        _FLOW_POINTS,
        _FLOW_POINTS.copy(),
        winSize=_FLOW_WINDOW,
        maxLevel=1,
    )
    good = found.ravel() > 0
    jitter = np.eye(2, 3)
    if good.sum() > len(good) // 2:
        fit, agree = cv2.estimateAffinePartial2D(
            _FLOW_POINTS[good], moved[good], ransacReprojThreshold=_FLOW_TOLERANCE, maxIters=50
        )
        if fit is not None and agree.sum() > len(good) // 2:
            jitter = np.asarray(fit)
    return chained(earlier.square.to_crop(PATCH_SIZE), jitter, later.square.to_picture(PATCH_SIZE))


def chained(first: Floats, *others: Floats) -> Floats:
    """The (2, 3) affine map that applies these in turn."""
    for other in others:
        first = other[:, :2] @ first
        first[:, 2] += other[:, 2]
    return first
