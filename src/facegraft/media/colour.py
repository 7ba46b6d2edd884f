"""Depth, alpha and colour profiles. A profile of None is sRGB."""

import io
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from facegraft.arrays import Floats, Pixels

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
_D65 = (0.3127, 0.3290, 1.0)
# By their numbers in ITU-T H.273: x and y of red, green and blue, and then the transfer curves.
_BT709, _BT2020 = 1, 9
_PRIMARIES = {
    _BT709: (0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    _BT2020: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}
_CURVES_LIKE_SRGB = {1, 2, 6, 13, 14, 15}
PQ, HLG = 16, 18


def to_uint8(pixels: Pixels) -> Pixels:
    """The same picture at 8 bits; the array itself if it is at 8 already."""
    if pixels.dtype == np.uint8:
        return pixels
    return cv2.convertScaleAbs(pixels, alpha=1 / 257).reshape(pixels.shape)


def to_depth(pixels: Pixels, dtype: np.dtype[Any]) -> Pixels:
    """The same picture as uint8 or as uint16."""
    if pixels.dtype == dtype:
        return pixels
    return to_uint8(pixels) if dtype == np.uint8 else pixels * np.uint16(257)


def premultiplied(colour: Pixels, alpha: Pixels) -> Pixels:
    """`colour` (h, w, c) times `alpha` (h, w), both of one type."""
    opacity = cv2.merge([alpha] * colour.shape[2])
    return cv2.multiply(colour, opacity, scale=1 / np.iinfo(alpha.dtype).max).reshape(colour.shape)


def unpremultiplied(colour: Pixels, alpha: Pixels) -> Pixels:
    """The inverse of `premultiplied`; black where nothing shows."""
    opacity = cv2.merge([alpha] * colour.shape[2])
    return cv2.divide(colour, opacity, scale=np.iinfo(alpha.dtype).max).reshape(colour.shape)


def fitting_profile(icc: bytes | None, channels: int) -> bytes | None:
    """`icc` if it describes pixels of that many channels (grey, RGB or CMYK), else None."""
    return icc if icc and icc[16:20] == _SPACES[channels] else None


def to_linear(levels: Floats) -> Floats:
    """The light of sRGB levels, both from 0 to 1."""
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def from_linear(light: Floats) -> Floats:
    return np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def to_srgb_primaries(primaries: int) -> Floats:
    """(3, 3), for linear light. HDR whose primaries are not known has those of BT.2020."""

    def to_xyz(corners: tuple[float, ...]) -> Floats:
        x, y = np.reshape([*corners, *_D65[:2]], (4, 2)).T
        xyz = np.array([x, y, 1 - x - y]) / y
        return np.asarray(xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3]))

    own = _PRIMARIES.get(primaries, _PRIMARIES[_BT2020])
    return np.linalg.solve(to_xyz(_PRIMARIES[_BT709]), to_xyz(own))


@cache
def profile_of_codes(primaries: int, transfer: int) -> bytes | None:
    """A profile for Display P3 or BT.2020, which HEIC, AVIF and PNG can state by number alone."""
    if primaries == _BT709 or primaries not in _PRIMARIES or transfer not in _CURVES_LIKE_SRGB:
        return None
    curve = to_linear(np.linspace(0, 1, 1024, dtype=np.float32))
    corners = np.column_stack([np.reshape(_PRIMARIES[primaries], (3, 2)), np.ones(3)])
    return imagecodecs.cms_profile(
        "rgb", whitepoint=_D65, primaries=corners.ravel().tolist(), transferfunction=curve
    )


def convert_levels(levels: Floats, from_icc: bytes | None, to_icc: bytes | None) -> Floats:
    """Like `convert_profile`, for colours (..., 3) as floats from 0 to 255."""
    if from_icc == to_icc:
        return levels
    deep = np.rint(levels.reshape(1, -1, 3).clip(0, 255) * 257).astype(np.uint16)
    return convert_profile(deep, from_icc, to_icc).reshape(levels.shape) / np.float32(257)


def convert_profile(pixels: Pixels, from_icc: bytes | None, to_icc: bytes | None) -> Pixels:
    """RGB `pixels` (h, w, 3), uint8 or uint16, with the same colours under another profile.

    Returns the array itself where the profiles agree, or where one of them is damaged.
    """
    if from_icc == to_icc or (transform := _rgb_transform(from_icc, to_icc)) is None:
        return pixels
    if pixels.dtype == np.uint8:
        return np.array(transform.apply(Image.fromarray(pixels)))
    return transform_colours(pixels, from_icc, to_icc)  # Pillow has no 16-bit RGB.


def transform_colours(pixels: Pixels, from_icc: bytes | None, to_icc: bytes | None) -> Pixels:
    """Between RGB and CMYK profiles in any pairing. Raises `imagecodecs.CmsError` on a bad one."""
    return imagecodecs.cms_transform(
        np.ascontiguousarray(pixels),
        from_icc or _srgb(),
        to_icc or _srgb(),
        colorspace="cmyk" if fitting_profile(from_icc, 4) else "rgb",
        outcolorspace="cmyk" if fitting_profile(to_icc, 4) else "rgb",
        planar=False,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        # Little CMS's shortcut is a table that takes longer to fill than a face to convert.
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION
        | (imagecodecs.CMS.FLAGS.NOOPTIMIZE if pixels.size < 10**6 else 0),
    )


@cache
def _srgb() -> bytes:
    return imagecodecs.cms_profile("srgb")


@lru_cache(maxsize=16)
def _rgb_transform(from_icc: bytes | None, to_icc: bytes | None) -> "ImageCmsTransform | None":
    """None if there is nothing to do, as between two of the many profiles that are all sRGB."""
    from PIL import ImageCms

    source, destination = (io.BytesIO(icc or _srgb()) for icc in (from_icc, to_icc))
    try:
        transform = ImageCms.buildTransform(
            source, destination, "RGB", "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC
        )
    except ImageCms.PyCMSError:
        return None
    probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
    moved = np.asarray(transform.apply(Image.fromarray(probe)))
    return transform if np.abs(moved.astype(int) - probe).max() > 1 else None
