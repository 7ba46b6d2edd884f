"""What a cosine is worth with a given recogniser, measured on a cohort of made-up faces.

Some recognisers score any two faces near 0.8, and others scatter widely, so one fixed threshold
would let strangers through. The cohort is the two bundled portraits, each bent and shaded at random
into many people. A face of one family and a face of the other are always strangers.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import CROP_PX, Recognizer, align

FAMILY_SIZE = 24
# Enough to make another person, and too little to make something that is no face.
BEND_PX, SHADING = 2.0, 0.08
# The cohort's mean and standard deviation with MobileFaceNet, on which thresholds are chosen.
USUAL_MEAN, USUAL_SPREAD = 0.045, 0.117


def calibrated(cosine: float, recognizer: Recognizer) -> float:
    """The threshold that strangers reach as rarely as they reach `cosine` with a usual recogniser.

    It is never below `cosine`: a made-up cohort is too weak a reason to let more faces pass.
    """
    mean, spread = _between_strangers(recognizer)
    # Fisher's transform makes cosines about normal, so that their spread scales.
    usual = math.atanh((cosine - USUAL_MEAN) / (1 - USUAL_MEAN))
    return max(cosine, mean + (1 - mean) * math.tanh(usual * spread / USUAL_SPREAD))


@lru_cache(maxsize=2)
def _between_strangers(recognizer: Recognizer) -> tuple[float, float]:
    """The mean cosine, and the standard deviation as a share of the way from there to 1."""
    rng, families = np.random.default_rng(0), []
    for path in sample_paths():
        pixels = load_picture(path).pixels
        face = find_main_face(pixels)
        assert face
        crop = align(pixels, face)
        relatives = (_relative_of(crop, rng) for _ in range(FAMILY_SIZE))
        families.append(np.array([recognizer.embed_aligned(each) for each in relatives]))
    cosines = families[0] @ families[1].T
    return float(cosines.mean()), float(cosines.std() / max(1 - cosines.mean(), 1e-6))


def _relative_of(crop: Pixels, rng: np.random.Generator) -> Pixels:
    def field(cells: int, mirror_sign: int) -> Floats:
        coarse = rng.normal(size=(cells, cells)).astype(np.float32)
        coarse = coarse + mirror_sign * coarse[:, ::-1]
        return np.asarray(cv2.resize(coarse, (CROP_PX,) * 2, interpolation=cv2.INTER_CUBIC))

    y, x = np.indices((CROP_PX, CROP_PX), np.float32)
    from_x, from_y = x + BEND_PX * field(6, -1), y + BEND_PX * field(6, 1)
    bent = cv2.remap(crop, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(bent * np.exp(SHADING * field(12, 1))[..., None])
