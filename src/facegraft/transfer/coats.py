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
from facegraft.model.face import Expression, Identity, Scene, Texture
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask, ramp
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.painting import Coat
from facegraft.transfer.eyes import aimed_coords, eye_tones, usable_eyes
from facegraft.transfer.resampling import prepared_for

# A texel that is stretched to this many times its length begins to fade, and is gone at this many.
STRETCH_FADE = (2.5, 6.0)
# The far half gives way to the near one's mirror image over this range of extra turn, and as a
# whole: mixing the two point by point shows both.
MIRROR_TURN_DEG = (14.0, 30.0)
MIDLINE_MM = 6.0
# A nose seen from its other side looks broken. It is mirrored whole over this range of the turn
# that mirroring saves.
NOSE_TURN_DEG = (8.0, 20.0)
NOSE_CENTRE_MM, NOSE_REACH_MM = (0, 25), (27, 37)
# A source may vary this much more in hue than the scene does.
HUE_TOLERANCE = 1.05


def choose_coats(
    identity: Identity,
    expression: Expression,
    scene: Scene,
    new: Geometry,
    tone: Floats,
    method: Method,
) -> list[Coat]:
    model = new.model
    shifts_px = identity.texture.coords_px[::64] - new.vertices_px[::64, :2]
    on_grid = bool(np.abs(shifts_px - shifts_px[0].round()).max() < 0.05)
    texture = prepared_for(identity.texture, scene, match_blur=method.match_detail, on_grid=on_grid)
    if not method.complete:
        seen = np.minimum(texture.quality * 10, 1 - model.region("mouth"))
        return [
            Coat(texture.pixels, texture.confidence, texture.coords_px, seen, texture.light.tone)
        ]

    shown = np.maximum(facing(new), 0.15)
    chroma = _chroma(texture.light, scene.light)
    old_tone = eye_tones(model, texture.light.tone, tone)
    plain = Coat(
        texture.pixels, texture.confidence, texture.coords_px, texture.quality, old_tone, chroma
    )
    own = _aimed(plain, model, texture.gaze, expression, shown)
    twin = _aimed(_mirrored(plain, model), model, 1 - texture.gaze[::-1], expression, shown)
    preferred = own.weight * _unmirrored(model, texture.yaw_deg, new.pose.yaw_deg)
    mean = _mean_face(model)
    mean_tone = mean.light.tone / texture.light.pigment[:, None]
    mean_coords = aimed_coords(model, mean.coords_px, mean.gaze, expression.gaze)
    filling = Coat(
        mean.pixels, mean.confidence, mean_coords, mean.facing, mean_tone, scene.light.colourfulness
    )
    patches = _patches(expression, texture, scene, new, filling)
    return [patches, replace(own, weight=preferred), twin, own, filling]


def _mirrored(coat: Coat, model: MorphableModel) -> Coat:
    coords_px, weight, tone = (
        each.take(model.mirror, axis=0) for each in (coat.coords_px, coat.weight, coat.tone)
    )
    return replace(coat, coords_px=coords_px, weight=weight, tone=tone)


def _aimed(
    coat: Coat, model: MorphableModel, gaze: Floats, expression: Expression, shown: Floats
) -> Coat:
    """The coat with the expression's gaze, fading where the new view would stretch it."""
    start, end = (1 / stretch for stretch in STRETCH_FADE)
    weight = np.clip((coat.weight / shown - end) / (start - end), 0, 1)
    coords_px = aimed_coords(model, coat.coords_px, gaze, expression.gaze)
    return replace(coat, coords_px=coords_px, weight=weight)


def _unmirrored(model: MorphableModel, seen_yaw_deg: float, shown_yaw_deg: float) -> Floats:
    """0 on the half that the source turned away, if the new face shows much more of it."""
    side = float(np.sign(seen_yaw_deg))
    turn_deg = min(abs(seen_yaw_deg), side * (seen_yaw_deg - shown_yaw_deg))
    saved_deg = abs(seen_yaw_deg - shown_yaw_deg) - abs(seen_yaw_deg + shown_yaw_deg)
    far_half, nose = _far_half_and_nose(model, side)
    mirrored = far_half * float(np.interp(turn_deg, MIRROR_TURN_DEG, (0, 1)))
    return 1 - np.maximum(mirrored, nose * float(np.interp(saved_deg, NOSE_TURN_DEG, (0, 1))))


@lru_cache(maxsize=12)
def _far_half_and_nose(model: MorphableModel, side: float) -> tuple[Floats, Floats]:
    from_nose = np.hypot(*((model.mean_mm[:, :2] - NOSE_CENTRE_MM) / NOSE_REACH_MM).T)
    return ramp(side * model.mean_mm[:, 0], 0, MIDLINE_MM), ramp(from_nose, 1.05, 0.75)


def _chroma(was: Light, now: Light) -> float:
    """Less of a dim or blotchy source's hue is kept, since relighting would raise its noise too."""
    even = min(HUE_TOLERANCE * now.hue_spread / (was.hue_spread + 1e-6), 1)
    dimness = min(was.level / now.level, 1)
    return float(min(was.colourfulness, now.colourfulness) * dimness * even**0.75)


def _patches(
    expression: Expression, texture: Texture, scene: Scene, new: Geometry, filling: Coat
) -> Coat:
    model, patches = new.model, expression.patches
    if patches is None:
        return replace(filling, weight=np.zeros_like(filling.weight))
    patches = prepared_for(patches, scene, match_blur=False)
    eyeballs, lids = usable_eyes(texture, new, expression.gaze)
    weight = np.maximum(model.region("mouth"), (1 - lids) * model.region("lids"))
    weight[model.eye_rims] = 1 - eyeballs
    # In its own scene a patch is right whatever covers it.
    own = scene.shows(expression)
    confidence = Mask.everywhere() if own else patches.confidence
    tone = eye_tones(model, patches.light.tone, scene.light.tone)
    chroma = 1.0 if own else scene.light.colourfulness
    return Coat(patches.pixels, confidence, patches.coords_px, weight, tone, chroma)


@lru_cache(maxsize=4)
def _mean_face(model: MorphableModel) -> Texture:
    return flat_texture(model)
