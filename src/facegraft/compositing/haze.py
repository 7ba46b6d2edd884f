"""A hazy or faded picture has no deep blacks, and nor may a face that is put into it."""

import cv2
import numpy as np

from facegraft.arrays import Pixels

SAMPLES_A_SIDE = 64
# A face may be this much darker than anything else in the picture, in levels of 255.
TOLERANCE = 14
# The dark parts keep at least this share of their contrast.
LEAST_CONTRAST = 0.3


def hazed(face: Pixels, alpha: Pixels, under: Pixels, picture: Pixels) -> Pixels:
    """`face` with its blacks raised to the picture's. `under` is the part of that behind it."""
    unit = np.iinfo(face.dtype).max / 255
    black = min(float(_sampled(each)[..., 1].min()) for each in (under, picture)) - TOLERANCE * unit
    if black <= 0:
        return face
    levels = _sampled(face)[..., 1][_sampled(alpha) == 255]
    darkest = float(levels.min(initial=int(black)))
    if black - darkest < unit:
        return face
    # Skin has the right level already.
    skin = float(np.median(levels))
    return _flattened(face, skin, max((skin - black) / (skin - darkest + 1), LEAST_CONTRAST))


def _sampled(image: Pixels) -> Pixels:
    step = max(max(image.shape[:2]) // SAMPLES_A_SIDE, 1)
    return image[::step, ::step]


def _flattened(face: Pixels, skin: float, contrast: float) -> Pixels:
    """Luma below `skin` is drawn toward it."""
    lift = (1 - contrast) * np.maximum(np.float32(skin) - face[..., 1], 0)
    lifted = cv2.add(face, cv2.merge([lift] * 3), dtype=cv2.CV_32F)
    return np.asarray(lifted.clip(0, np.iinfo(face.dtype).max), face.dtype)
