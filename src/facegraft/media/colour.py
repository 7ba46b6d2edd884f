"""Depth and colour profiles."""

import cv2
import numpy as np

from facegraft.arrays import Pixels


def to_uint8(pixels: Pixels) -> Pixels:
    """The same picture at 8 bits; the array itself if it is at 8 already."""
    return pixels if pixels.dtype == np.uint8 else cv2.convertScaleAbs(pixels, alpha=1 / 257)


def convert_profile(pixels: Pixels, from_icc: bytes | None, to_icc: bytes | None) -> Pixels:
    """The same colours under another RGB profile. None is sRGB."""
    if from_icc == to_icc:
        return pixels
    import imagecodecs

    srgb = imagecodecs.cms_profile("srgb")
    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels),
        from_icc or srgb,
        to_icc or srgb,
        colorspace="rgb",
        outcolorspace="rgb",
    )
