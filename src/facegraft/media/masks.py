"""Masks, however an editor or a script saved them: 255 is the face, 0 is not."""

from collections.abc import Iterable

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.colour import to_uint8
from facegraft.media.files import PathLike
from facegraft.media.picture import PictureLike
from facegraft.media.reading import load_picture

_MAX_CLASS_NUMBER = 32  # A mask darker than this all over holds classes, not coverage.
_HUE_SAMPLES = 10_000
_NOISE = 48  # How far JPEG and smooth brushes move a level that was meant as black or white.


def load_mask(mask: PictureLike, *, shape: tuple[int, ...] | None = None) -> Pixels:
    """An upright mask (h, w), uint8. White, one colour, 1 or opaque marks the face.

    `shape` is that of the photo which it belongs to; a mask of another size is refused.
    """
    picture = load_picture(mask)
    height, width = picture.pixels.shape[:2]
    if shape is not None and (height, width) != shape[:2]:
        raise InputError(
            f"{picture.name}: the mask is {width} x {height} pixels and its photo"
            f" {shape[1]} x {shape[0]}; save it at the photo's size"
        )
    red, green, blue = cv2.split(picture.pixels)
    paint = cv2.max(cv2.max(red, green), blue)
    is_grey = bool((paint == cv2.min(cv2.min(red, green), blue)).all())
    if picture.alpha is not None and (alpha := to_uint8(picture.alpha)).min() < 128:
        paint = to_uint8(paint)
        if _is_black_and_white(paint[alpha >= 128]):
            return cv2.multiply(paint, alpha, scale=1 / 255)
        # Whatever is on the layer marks the face, even under a brush of low opacity.
        return _stretched(alpha)
    peak = int(paint.max())
    if is_grey and 1 < peak <= _MAX_CLASS_NUMBER:
        raise InputError(
            f"{picture.name}: its values only reach {peak}, like class numbers;"
            " save the face as white on black"
        )
    if not is_grey and not _is_one_hue(picture.pixels[paint > peak // 2]):
        raise InputError(
            f"{picture.name}: has several colours, so the face is unclear;"
            " save the face as white on black"
        )
    # A script's 0 and 1, or 0 and 255 in 16 bits, and a colour of any brightness, all mean "face".
    if not is_grey or peak == 1 or (paint.dtype == np.uint16 and peak <= 255):
        return _stretched(paint)
    return to_uint8(paint)


def save_mask(
    mask: Pixels, path: PathLike, *, inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Write a mask (h, w) in grey, under the rules and with the label of `Picture.save`.

    It is uint8, boolean, or floats from 0 to 1.
    """
    load_picture(mask).made_from(*inputs).save(path, force=force)


def _stretched(values: Pixels) -> Pixels:
    return cv2.convertScaleAbs(values, alpha=255 / max(int(values.max()), 1))


def _is_one_hue(colours: Pixels) -> bool:
    """Whether nearly all `colours` (n, 3), none of them black, differ in brightness alone."""
    some = colours[:: max(1, len(colours) // _HUE_SAMPLES)]
    hues = some / some.max(axis=1, keepdims=True)
    return bool((np.abs(hues - np.median(hues, axis=0)).max(axis=1) < 0.2).mean() > 0.97)


def _is_black_and_white(values: Pixels) -> bool:
    """Whether a layer was painted in both, in which case its black erases."""
    black, white = np.count_nonzero(values < _NOISE), np.count_nonzero(values > 255 - _NOISE)
    return bool(min(black, white) > 0.01 * values.size and black + white > 0.9 * values.size)
