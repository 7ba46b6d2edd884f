"""The hair that stays in front of a new face (Blanz et al. 2004, section 5.3)."""

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.appearance import LUMA
from facegraft.model.mask import ramp

# Strands are looked for this far from the edge of the segmenter's hair.
STRAND_REACH_MM = 6.0
LEVEL_REACH_MM = 12.0
# The key takes over as hair gets this much darker than the skin beside it, as a share of the skin.
KEY_CONTRAST = (0.25, 0.5)
# Pixels this far from skin toward hair are still skin in shade, and from this far on all hair.
KEY_RANGE = (0.25, 0.85)


def luminance_key(
    pixels: Pixels, hair: Floats, skin: Floats, keyable: Floats, px_per_mm: float
) -> tuple[Floats, Floats]:
    """The opacity of hair where it is dark over skin, and how far that can be trusted.

    All are (height, width) from 0 to 1. `hair` and `skin` are the coarse mattes. The key is used
    only near their edge and within `keyable`, since brows are dark and highlights on hair bright.
    """
    luma = pixels.astype(np.float32) @ LUMA / np.float32(np.iinfo(pixels.dtype).max)

    def around(image: Floats, reach_mm: float) -> Floats:
        side = 2 * round(reach_mm * px_per_mm / 2) + 1
        return cv2.blur(cv2.blur(image, (side, side)), (side, side))

    hair_level, skin_level = (
        around(luma * each**2, LEVEL_REACH_MM) / (around(each**2, LEVEL_REACH_MM) + 1e-5)
        for each in (hair, skin)
    )
    gap = np.maximum(skin_level - hair_level, 1e-3)
    opacity = ramp((skin_level - luma) / gap, *KEY_RANGE)
    near_both = np.minimum(around(hair, STRAND_REACH_MM), around(skin, STRAND_REACH_MM))
    trust = ramp(gap / (skin_level + 0.02), *KEY_CONTRAST) * ramp(near_both, 0.01, 0.12) * keyable
    return np.maximum(opacity, ramp(around(hair, STRAND_REACH_MM), 0.6, 0.85)), trust
