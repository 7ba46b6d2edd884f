"""A dark face on pale skin: its eyes and lips are paler than its skin, and must gain less."""

from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.appearance import LUMA, PEDESTAL
from facegraft.model.face import Texture
from facegraft.model.landmarks import INNER_LIPS
from facegraft.model.light import Light
from facegraft.model.mask import ramp, resample
from facegraft.model.morphable import MorphableModel

# This comes in over this range of the scene's level to the source's.
PALING = (1.25, 2.0)
# On pale skin, the white of an eye and the lips have about these shares of the tone.
USUAL_WHITE, USUAL_LIPS = 1.0, 0.85


def paled_tone(model: MorphableModel, texture: Texture, old: Floats, scene: Light) -> Floats:
    """`old`, raised on eyeballs and lips so that they come out as they do on a pale face."""
    share = float(np.interp(scene.level / texture.light.level, PALING, (0, 1)))
    if not share:
        return old

    def shares_of_tone(points_px: Floats, tone: Floats) -> Floats:
        places = np.ascontiguousarray(points_px[None], np.float32)
        colours = resample(texture.pixels, places, cv2.BORDER_REPLICATE)[0]
        return np.asarray((colours + PEDESTAL) / tone)

    tone, eyeballs, lips = old.copy(), model.eye_rims.ravel(), _lower_lip(model)
    across_eyes = texture.coords_px[model.eye_rims].mean(axis=1).reshape(-1, 2)
    white = np.sort(shares_of_tone(across_eyes, old[eyeballs].mean(axis=0)) @ LUMA)[-3]
    tone[eyeballs] *= max(white / USUAL_WHITE, 1) ** share
    on_lips = lips > 0.9
    seen = np.quantile(shares_of_tone(texture.coords_px[on_lips], old[on_lips]), 0.85, axis=0)
    tone *= np.maximum(seen / USUAL_LIPS, 1) ** (share * lips[:, None])
    return tone


@lru_cache(maxsize=4)
def _lower_lip(model: MorphableModel) -> Floats:
    """The upper one faces down, and is darker."""
    middle_mm = float(model.mean_landmarks_mm[INNER_LIPS, 1].mean())
    return ramp(model.region("lips"), 0.2, 0.9) * ramp(model.mean_mm[:, 1] - middle_mm, -3, 1)
