"""The colour of a person's plain skin, apart from the light and the exposure of their photo."""

from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import complexion_of
from facegraft.model.appearance import LUMA, default_appearance
from facegraft.model.face import Texture
from facegraft.model.light import Light
from facegraft.model.morphable import MorphableModel
from facegraft.transfer.iris import read_iris
from facegraft.transfer.resampling import in_profile

# How far the photo's own skin colour may pull the estimate of complexion, in log level. Beyond
# this the difference is taken for coloured light or poor exposure.
OWN_LIGHTNESS_REACH, OWN_HUE_REACH = 0.3, 0.12
# In a well exposed photo, whatever the skin: the level of the brightest part of the head, and the
# highest and the lowest level of the whites of the eyes.
BRIGHTEST, CLEAREST_WHITE, DIMMEST_WHITE = 235, 215, 110


def own_skin_colour(texture: Texture, model: MorphableModel, profile: bytes | None) -> Floats:
    """(3,) in that colour profile: the skin of the texture's person in even, white light."""
    light, gain = in_profile(texture.light, texture.icc_profile, profile), _lift(texture, model)
    complexion = light.complexion * complexion_of(float(np.log(gain)))
    return skin_colour(replace(light, shading=light.shading * gain, complexion=complexion))


def skin_colour(light: Light) -> Floats:
    """(3,): the level of this person's plain skin in even, white light."""
    appearance = default_appearance()
    expected = appearance.skin * light.complexion
    shown = np.maximum(shown_level(light), 1)
    excess = np.log(shown / expected)
    lightness = float(excess @ LUMA)
    hue = light.colourfulness * (excess - lightness)
    pull = OWN_LIGHTNESS_REACH * np.tanh(lightness / OWN_LIGHTNESS_REACH)
    pull += hue / np.hypot(1, np.linalg.norm(hue) / OWN_HUE_REACH)
    return np.asarray(np.clip(expected * np.exp(pull), 8, 235), np.float32)


def shown_level(light: Light) -> Floats:
    return np.asarray(light.shading[default_appearance().probes].mean(axis=0))


def _lift(texture: Texture, model: MorphableModel) -> float:
    """The factor that a dim photo lacks. Dark skin does not dim the whites of the eyes."""
    if texture.irises_px is None:
        return 1.0  # A stored face is evenly exposed already.
    lift = BRIGHTEST / max(float(np.quantile(texture.pixels[::3, ::3].max(axis=2), 0.995)), 20)
    if iris := read_iris(texture, model):
        white = float(iris.white @ LUMA)
        # Whites are dim in the shade of a brim or of spectacles too, but then the skin is not.
        dim = min(DIMMEST_WHITE / white, DIMMEST_WHITE / float(shown_level(texture.light) @ LUMA))
        lift = max(min(lift, CLEAREST_WHITE / white), dim)
    return max(lift, 1.0)
