"""How well a camera sees each vertex."""

from functools import lru_cache

import numpy as np

from facegraft.arrays import Flags, Floats, Pixels
from facegraft.model.geometry import Geometry
from facegraft.model.morphable import MorphableModel
from facegraft.model.pose import Pose, rotation_from_angles
from facegraft.rendering.surface import smooth_over_mesh, unhidden, vertex_normals

VIEW_STEP_DEG = 8


def facing(geometry: Geometry) -> Floats:
    """(vertices,): the cosine of the viewing angle, and 0 where the head hides the vertex.

    Taken on the mean head, which is near enough for weights and is worked out once for each view.
    """
    return _cosines(geometry.model, geometry.pose)[1]


def in_frame(pixels: Pixels, points_px: Floats) -> Flags:
    x, y = points_px[:, 0], points_px[:, 1]
    return np.asarray((x >= 0) & (y >= 0) & (x <= pixels.shape[1] - 1) & (y <= len(pixels) - 1))


def view_cosines(geometry: Geometry) -> Floats:
    return _cosines(geometry.model, geometry.pose)[0]


@lru_cache(maxsize=8)
def _cosines(model: MorphableModel, pose: Pose) -> tuple[Floats, Floats]:
    """Of every vertex, and of those that show. Many stages ask, so they are kept, read-only."""
    cosines = np.maximum(broad_normals(model) @ -pose.rotation[2].astype(np.float32), 0)
    view = (round(a / VIEW_STEP_DEG) * VIEW_STEP_DEG for a in (pose.yaw_deg, pose.pitch_deg))
    shown = cosines * _unhidden(model, *view)
    cosines.flags.writeable = shown.flags.writeable = False
    return cosines, shown


@lru_cache(maxsize=4)
def broad_normals(model: MorphableModel) -> Floats:
    """The mean head's normals without the creases of lids and lips."""
    normals = vertex_normals(model.mean_mm, model.triangles)
    creases = np.maximum(model.region("lids"), model.region("lips"))[:, None]
    outward = model.mean_mm * [1 / 110, 0, 0] + [0, 0, -1]
    normals = smooth_over_mesh(normals + creases * (outward - normals), model.triangles, rounds=4)
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True), np.float32)


@lru_cache(maxsize=512)
def _unhidden(model: MorphableModel, yaw_deg: int, pitch_deg: int) -> Floats:
    seen = unhidden(model.mean_mm @ rotation_from_angles(yaw_deg, pitch_deg).T, model.triangles)
    # Shrunk and softened, since this nose is not quite the mean one.
    return np.asarray(np.clip(smooth_over_mesh(seen, model.triangles, rounds=3) * 2.5 - 1.3, 0, 1))
