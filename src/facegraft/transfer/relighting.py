"""The tone that a new face is painted to."""

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import blurred_colours
from facegraft.fitting.view import facing
from facegraft.method import Method
from facegraft.model.appearance import LUMA, PEDESTAL
from facegraft.model.face import Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light

# Pale skin that is made dark looks like clay without the scene's highlights. They carry some of the
# old face, so they come in only over these ranges of added contrast and of darkening.
SHEEN_CONTRAST, SHEEN_DARKENING = (0.9, 1.5), (1.35, 1.9)
# A highlight is this many times the tone.
SHEEN_RANGE = (1.08, 2.2)


def new_tone(identity: Identity, scene: Scene, new: Geometry, method: Method) -> Floats:
    """(vertices, 3). A Phong light is evaluated again, on the new face's normals and skin."""
    light = scene.light
    if scene.phong is None and method.skin == "target":
        # A sampled face stands in for a person who is to stay unknown, so it takes no more.
        is_free = method.match_detail and method.light == "field" and not identity.synthetic
        return _with_sheen(scene, identity.texture.light) if is_free else light.tone
    gain: Floats = np.ones(3, np.float32)
    if method.skin == "source":
        gain = identity.texture.light.complexion / light.complexion
        gain = np.asarray(gain[1] + light.colourfulness * (gain - gain[1]), np.float32)
    if scene.phong:
        from facegraft.fitting.synthesis.lighting import skin_tone

        was = skin_tone(scene.phong, light.complexion, scene.geometry)
        gain = skin_tone(scene.phong, light.complexion * gain, new) / was
    return np.asarray(light.tone * gain)


def _with_sheen(scene: Scene, source: Light) -> Floats:
    light, old = scene.light, scene.geometry
    share = float(np.interp(light.contrast / source.contrast, SHEEN_CONTRAST, (0, 1)))
    share *= float(np.interp(source.level / light.level, SHEEN_DARKENING, (0, 1)))
    if not share:
        return light.tone
    colours = blurred_colours(scene.picture.pixels, old.vertices_px, old.pose.px_per_mm) + PEDESTAL
    excess = np.clip(colours @ LUMA / (light.tone @ LUMA), *SHEEN_RANGE) - SHEEN_RANGE[0]
    skin = 1 - np.maximum(old.model.region("lids"), old.model.region("lips"))
    seen = np.clip(3 * facing(old) - 0.5, 0, 1) * scene.mask.at(old.vertices_px) ** 2 * skin
    gain = share * seen * excess / (1 + excess)
    return np.asarray(light.tone + gain[:, None] * colours, np.float32)
