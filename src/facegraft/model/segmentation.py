"""What each pixel around one face shows."""

from dataclasses import dataclass
from enum import IntEnum

from facegraft.arrays import Floats


class Part(IntEnum):
    OTHER = 0
    """Background, clothes, hats, hands and anything else in front."""
    FACE = 1
    """Skin, brows, eyes, nose, mouth, beard and moustache."""
    HAIR = 2
    SKIN = 3
    """Ears and neck."""
    SPECTACLES = 4
    """Frames and dark lenses."""
    LENS = 5
    """The face, seen through a clear lens."""


FACE_PARTS = (Part.FACE, Part.LENS)
SKIN_PARTS = (*FACE_PARTS, Part.SKIN)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Probabilities over a crop of the picture.

    `probabilities` is (height, width, len(Part)) float32 and sums to 1 over its last axis.
    `crop_from_picture` is the (2, 3) affine map from the picture's pixels to the crop's.
    """

    probabilities: Floats
    crop_from_picture: Floats
