"""The parts of a face that can be exchanged alone."""

from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.mask import ramp
from facegraft.model.morphable import MorphableModel

# The lips with the folds beside them: the middle, and the reach across and down.
MOUTH_MM, MOUTH_REACH_MM = (0, 68), (46, 27)
# The landmarks that stay where they are: the corners of the eyes, and the foot of the nose.
_ANCHORS = {"eyes": [[33, 133], [362, 263]], "mouth": [[2, 98, 327]] * 2}


@lru_cache(maxsize=16)
def painted_share(model: MorphableModel, region: str) -> Floats:
    """(vertices,): from 0 to 1."""
    if region != "mouth":
        return model.region(region)
    apart = np.hypot(*((model.mean_mm[:, :2] - MOUTH_MM) / MOUTH_REACH_MM).T)
    about = ramp(apart, 1, 0.7) * model.region("face")
    return np.asarray(np.maximum(about, model.region("lips")))


def moves_of_region(model: MorphableModel, region: str, old_mm: Floats, new_mm: Floats) -> Floats:
    """(468, 3): what takes this part of the `old_mm` landmarks to the form that `new_mm` has."""
    x, y, _ = model.mean_landmarks_mm.T
    moves_mm = new_mm - old_mm
    left, right = (moves_mm[anchors].mean(axis=0) for anchors in _ANCHORS[region])
    moves_mm -= left + ramp(x, -10, 10)[:, None] * (right - left)
    if region == "eyes":
        return np.asarray(moves_mm * model.at_landmarks(model.region("eyes")[:, None]))
    # The jaw opens with the mouth.
    return np.asarray(moves_mm * (ramp(y, 40, 56) * ramp(np.abs(x), 70, 40))[:, None])
