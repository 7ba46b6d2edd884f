"""The eyes are a layer of their own: the source's, opened and aimed as the expression's are."""

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.kernels import kernel
from facegraft.model.appearance import LUMA
from facegraft.model.face import Texture
from facegraft.model.geometry import Geometry
from facegraft.model.morphable import MorphableModel

# As a share of the eye's width: the iris slides whole, and the white stretches.
IRIS_RADIUS = 0.22
# The source's eyes give way to the expression's own over these ranges: an iris that must be
# stretched open by so much or slid so far, and lids that must open or shut by so much.
IRIS_STRETCH_FADE = (1.7, 2.0)
GAZE_FADE = (0.18, 0.22)
LID_STRETCH_FADE = (0.3, 0.45, 2.3, 3.0)
# The white of an eye follows the light but not the complexion, so it takes part of the change.
WHITE_FOLLOWS_SKIN = 0.6


def aimed_coords(model: MorphableModel, coords_px: Floats, was: Floats, now: Floats) -> Floats:
    """Texture coordinates in which each iris has slid along the lids, from one gaze to another."""
    return _slide(
        coords_px, model.eye_rims, np.asarray(was, np.float32), np.asarray(now, np.float32)
    )


def eye_tones(model: MorphableModel, old: Floats, new: Floats) -> Floats:
    """The old tone, changed on the eyeballs so that another skin colour does not stain them."""
    eyeballs = model.eye_rims.ravel()
    gain = new[eyeballs] / old[eyeballs]
    luma = (gain @ LUMA)[:, None]
    tone = old.copy()
    tone[eyeballs] = new[eyeballs] / (
        np.maximum(luma, luma**WHITE_FOLLOWS_SKIN) * np.sqrt(gain / luma)
    )
    return tone


def usable_eyes(texture: Texture, new: Geometry, gaze: Floats) -> tuple[float, float]:
    """From 0 to 1, whether the source's eyeballs and its lids can stand in.

    One answer serves both eyes, since two people's never match.
    """
    rims = new.model.eye_rims
    was_px = texture.coords_px[rims]
    now_mm = _opening(new.vertices_px[rims]) / new.pose.px_per_mm
    stretch = (now_mm.sum() + 1) / (_opening(was_px).sum() / texture.px_per_mm + 1)
    seen = texture.confidence.at(was_px.reshape(-1, 2)).reshape(2, -1).mean(axis=1)
    lids = np.interp(stretch, LID_STRETCH_FADE, (0, 1, 1, 0))
    eyeballs = min(
        np.interp(stretch, IRIS_STRETCH_FADE, (1, 0)),
        np.interp(abs((texture.gaze - gaze).mean()), GAZE_FADE, (1, 0)),
        np.interp(seen.max(), (0.2, 0.4), (0, 1)),
    )
    return float(min(eyeballs, lids)), float(lids)


def _opening(rims: Floats) -> Floats:
    gaps = rims[:, 1] - rims[:, 0]
    return np.asarray(np.hypot(gaps[..., 0], gaps[..., 1]).max(axis=1))


@kernel
def _slide(coords: Floats, rims: Indices, was: Floats, now: Floats) -> Floats:
    aimed = coords.copy()
    count = rims.shape[2]
    along = np.empty(count, np.float32)
    for eye in range(2):
        start, end = rims[eye, 0, 0], rims[eye, 0, count - 1]
        dx, dy = coords[end, 0] - coords[start, 0], coords[end, 1] - coords[start, 1]
        length = dx * dx + dy * dy + 1e-9
        for lid in range(2):
            rim = rims[eye, lid]
            for step in range(count):
                x, y = (
                    coords[rim[step], 0] - coords[start, 0],
                    coords[rim[step], 1] - coords[start, 1],
                )
                along[step] = (x * dx + y * dy) / length
            for step in range(1, count - 1):
                here = along[step]
                to_left = here / max(now[eye] - IRIS_RADIUS, 0.15)
                to_right = (1 - here) / max(1 - now[eye] - IRIS_RADIUS, 0.15)
                wanted = here + (was[eye] - now[eye]) * min(max(min(to_left, to_right), 0), 1)
                after = 1
                while after < count - 1 and along[after] < wanted:
                    after += 1
                share = (wanted - along[after - 1]) / max(along[after] - along[after - 1], 1e-6)
                for axis in range(2):
                    before = coords[rim[after - 1], axis]
                    move = coords[rim[after], axis] - before
                    aimed[rim[step], axis] = before + min(max(share, 0), 1) * move
    return aimed
