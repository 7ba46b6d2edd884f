"""The tone that a new face is painted to."""

import numpy as np

from facegraft.arrays import Floats
from facegraft.method import Method
from facegraft.model.face import Identity, Scene
from facegraft.model.geometry import Geometry


def new_tone(identity: Identity, scene: Scene, new: Geometry, method: Method) -> Floats:
    """(vertices, 3). A Phong light is evaluated again, on the new face's normals and skin."""
    light = scene.light
    gain = complexion_gain(identity, scene) if method.skin == "source" else np.ones(3, np.float32)
    if scene.phong:
        from facegraft.fitting.synthesis.lighting import skin_tone

        was = skin_tone(scene.phong, light.complexion, scene.geometry)
        gain = skin_tone(scene.phong, light.complexion * gain, new) / was
    return np.asarray(light.tone * gain)


def complexion_gain(identity: Identity, scene: Scene) -> Floats:
    """(3,): the factor from the complexion of the scene's face to that of this person."""
    gain = identity.texture.light.complexion / scene.light.complexion
    return np.asarray(gain[1] + scene.light.colourfulness * (gain - gain[1]), np.float32)
