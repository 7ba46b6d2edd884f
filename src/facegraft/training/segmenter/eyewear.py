"""Tell who wears spectacles, in a collection whose labels count them as skin."""

from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.training.examples import Example

# The outer corners of the eyes, the root of the nose and its tip, in a patch of 64 by 40.
_ANCHORS = [33, 263, 168, 4]
_PATCH_PX = np.array([[10, 14], [54, 14], [32, 12], [32, 34]], np.float32)
_BRIDGE = np.s_[5:19, 29:35]
RIDGE = 0.3


def eyewear_scores(examples: Sequence[Example]) -> Floats:
    """Near 1 for spectacles and near 0 for none.

    It needs hundreds of faces, of which about an eighth wear spectacles.
    An edge across the bridge of the nose picks the plain cases, and a linear classifier of all the
    edges about the eyes then teaches itself from those.
    """
    edges = np.array([_edges_about_eyes(example) for example in examples])
    scores = edges[:, 0][(slice(None), *_BRIDGE)].min(axis=2).max(axis=1)
    pooled = np.sqrt(edges).reshape(len(edges), 2, 10, 4, 16, 4).mean(axis=(3, 5))
    features = pooled.reshape(len(edges), -1)
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    for _ in range(4):
        low, high = np.quantile(scores, [0.72, 0.88])
        plain = (scores <= low) | (scores >= high)
        known, wears = features[plain], scores[plain] >= high
        centre = known.mean(axis=0)
        gram = np.cov(known, rowvar=False) + RIDGE * np.eye(known.shape[1])
        direction = np.linalg.solve(gram, (known - centre).T @ wears / len(known))
        scores = (features - centre) @ direction + wears.mean()
    return np.asarray(scores)


def _edges_about_eyes(example: Example) -> Floats:
    """(2, 40, 64): the strength of level edges and of upright ones, whatever the exposure."""
    anchors = np.column_stack([example.landmarks.points_px[_ANCHORS, :2], np.ones(len(_ANCHORS))])
    to_patch = np.linalg.lstsq(anchors, _PATCH_PX)[0].T
    grey = cv2.warpAffine(cv2.cvtColor(example.pixels, cv2.COLOR_RGB2GRAY), to_patch, (64, 40))
    stops = np.log(grey.astype(np.float32) + 20)
    edges = np.abs([cv2.Sobel(stops, -1, 0, 2), cv2.Sobel(stops, -1, 2, 0)])
    return np.asarray(edges / (np.median(edges) + 0.02))
