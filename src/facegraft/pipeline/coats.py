"""Which texture shows at each vertex of a new face.

First the expression's patches, then the source as it was seen, its mirror image, the source again
where it was seen badly, and last the model's mean face.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.texture import flat_texture
from facegraft.fitting.view import facing
from facegraft.method import Method
from facegraft.model.appearance import LUMA
from facegraft.model.face import Expression, Identity, Scene, Texture
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel
from facegraft.pipeline.eyes import aimed_coords, eye_tones, usable_eyes
from facegraft.pipeline.resampling import prepared_for
from facegraft.rendering.painting import Coat

# A texel that is stretched to this many times its length begins to fade, and is gone at this many.
STRETCH_FADE = (2.5, 6.0)
# The far half gives way to the near one's mirror image over this range of extra turn, and as a
# whole: mixing the two point by point shows both.
MIRROR_TURN_DEG = (14.0, 30.0)
MIDLINE_MM = 6.0


def choose_coats(
    identity: Identity,
    expression: Expression,
    scene: Scene,
    new: Geometry,
    tone: Floats,
    method: Method,
) -> list[Coat]:
    model = new.model
    texture = prepared_for(identity.texture, scene, match_blur=method.match_detail)
    if not method.complete:
        seen = np.minimum(texture.facing * 10, 1)
        return [
            Coat(texture.pixels, texture.confidence, texture.coords_px, seen, texture.light.tone)
        ]

    shown = np.maximum(facing(new), 0.15)
    chroma = _chroma(texture, scene)
    old_tone = eye_tones(model, texture.light.tone, tone)
    own, twin = (
        _coat(texture, model, expression, old_tone, chroma, shown, mirrored=False),
        _coat(texture, model, expression, old_tone, chroma, shown, mirrored=True),
    )
    preferred = own.weight * _near_half(model, texture.yaw_deg, new.pose.yaw_deg)
    mean = _mean_face(model)
    mean_tone = mean.light.tone / texture.light.pigment[:, None]
    mean_coords = aimed_coords(model, mean.coords_px, mean.gaze, expression.gaze)
    filling = Coat(
        mean.pixels, mean.confidence, mean_coords, mean.facing, mean_tone, scene.light.colourfulness
    )
    patches = _patches(expression, texture, scene, new, filling)
    return [patches, replace(own, weight=preferred), twin, own, filling]


def _coat(
    texture: Texture,
    model: MorphableModel,
    expression: Expression,
    tone: Floats,
    chroma: float,
    shown: Floats,
    *,
    mirrored: bool,
) -> Coat:
    coords_px, seen, gaze = texture.coords_px, texture.facing, texture.gaze
    if mirrored:
        coords_px, seen, tone = (
            each.take(model.mirror, axis=0) for each in (coords_px, seen, tone)
        )
        gaze = 1 - gaze[::-1]
    start, end = (1 / stretch for stretch in STRETCH_FADE)
    weight = np.clip((seen / shown - end) / (start - end), 0, 1)
    coords_px = aimed_coords(model, coords_px, gaze, expression.gaze)
    return Coat(texture.pixels, texture.confidence, coords_px, weight, tone, chroma)


def _near_half(model: MorphableModel, seen_yaw_deg: float, shown_yaw_deg: float) -> Floats | float:
    """0 on the half that the source turned away, if the new face shows much more of it."""
    side = np.sign(seen_yaw_deg)
    turn_deg = min(abs(seen_yaw_deg), side * (seen_yaw_deg - shown_yaw_deg))
    share = float(np.interp(turn_deg, MIRROR_TURN_DEG, (0, 1)))
    if not share:
        return 1.0
    return np.asarray(1 - share * np.clip(model.mean_mm[:, 0] * float(side / MIDLINE_MM), 0, 1))


def _chroma(texture: Texture, scene: Scene) -> float:
    """Less of a dim source's hue is kept, since brightening it would raise its noise too."""
    was, now = (
        float(light.shading[::16].mean(axis=0) @ LUMA) + 20
        for light in (texture.light, scene.light)
    )
    return min(texture.light.colourfulness, scene.light.colourfulness) * min(was / now, 1) ** 0.7


def _patches(
    expression: Expression, texture: Texture, scene: Scene, new: Geometry, filling: Coat
) -> Coat:
    model, patches = new.model, expression.patches
    if patches is None:
        return replace(filling, weight=np.zeros_like(filling.weight))
    patches = prepared_for(patches, scene, match_blur=False)
    own_eyes = 1 - usable_eyes(texture, new, expression.gaze)
    weight = np.maximum(model.region("mouth"), own_eyes * model.region("lids"))
    # In its own scene a patch is right whatever covers it.
    own = expression.coefficients is scene.geometry.expression
    confidence = Mask.everywhere() if own else patches.confidence
    tone = eye_tones(model, patches.light.tone, scene.light.tone)
    chroma = 1.0 if own else scene.light.colourfulness
    return Coat(patches.pixels, confidence, patches.coords_px, weight, tone, chroma)


@lru_cache(maxsize=4)
def _mean_face(model: MorphableModel) -> Texture:
    return flat_texture(model)
