"""Shut eyes keep their own lids, since an open eye's lashes would make them look open."""

from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.face import Scene
from facegraft.model.morphable import MorphableModel
from facegraft.transfer.maps import MAP_PX_PER_MM, FaceMap, map_layout

# An eye counts as shut over this range of the gap between its lids.
GAP_MM = 2.5, 4.5
# Landmarks can take shut lids for a narrow gap. Up to this gap, an open eye must also show an iris
# and a white, which differ by this range of shares.
DOUBTFUL_GAP_MM, CONTRAST = (6.5, 8.0), (0.29, 0.37)


def shut_lids(scene: Scene, flat: FaceMap) -> Floats:
    """Over the scene's map, from 0 to 1: the lids of each eye, as far as it is shut."""
    model, px_per_mm = scene.geometry.model, scene.geometry.pose.px_per_mm
    upper, lower = scene.geometry.vertices_mm[model.eye_rims, 1].transpose(1, 0, 2)
    shut = np.zeros(flat.seen.shape, np.float32)
    for gap_mm, (lids, eyeball) in zip((lower - upper).max(axis=1), _zones(model), strict=True):
        is_open = np.interp(gap_mm, GAP_MM, (0, 1))
        if px_per_mm > MAP_PX_PER_MM:
            # Each column is averaged, so that the line between shut lids is no iris.
            levels = (flat.pixels[..., 1] * eyeball).sum(axis=0)[
                eyeball.any(axis=0)
            ] + flat.pedestal
            dark, light = levels.min(), levels.max()
            has_iris = np.interp(1 - dark / light, CONTRAST, (0, 1))
            is_open *= max(has_iris, np.interp(gap_mm, DOUBTFUL_GAP_MM, (0, 1)))
        shut += np.float32(1 - is_open) * lids
    return shut


@lru_cache(maxsize=4)
def _zones(model: MorphableModel) -> list[tuple[Floats, Floats]]:
    """For each eye, over the map: its lids, and weights that average its eyeball's columns."""
    layout, zones = map_layout(model), []
    for side in (model.mean_mm[:, 0] < 0, model.mean_mm[:, 0] > 0):
        lids = cv2.blur(layout.interpolate(model.region("lids") * side), (5, 5))
        eyeball = layout.interpolate(model.region("eyeballs") * side) > 0.99
        heights = eyeball.sum(axis=0)
        zones.append((np.minimum(1.5 * lids, 1), eyeball * (heights > 3) / np.maximum(heights, 1)))
    return zones
