"""The tone that a new face is painted to."""

import numpy as np

from facegraft.arrays import Floats
from facegraft.method import Method
from facegraft.model.face import Identity, Scene
from facegraft.model.geometry import Geometry


def new_tone(identity: Identity, scene: Scene, new: Geometry, method: Method) -> Floats:
    """(vertices, 3). A Phong light is evaluated again, on the new face's normals and skin."""
    light = scene.light
    if scene.phong is None and method.skin == "target":
        return light.tone
    gain: Floats = np.ones(3, np.float32)
    if method.skin == "source":
        gain = identity.texture.light.complexion / light.complexion
        gain = np.asarray(gain[1] + light.colourfulness * (gain - gain[1]), np.float32)
    if scene.phong:
        from facegraft.fitting.synthesis.lighting import skin_tone

        was = skin_tone(scene.phong, light.complexion, scene.geometry)
        gain = skin_tone(scene.phong, light.complexion * gain, new) / was
    return np.asarray(light.tone * gain)
