"""A picture as a file holds it: in its own colour model, and not yet upright."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.colour import premultiplied, to_uint8
from facegraft.media.metadata import Metadata

MAX_PIXELS = 200_000_000
"""A picture of this many pixels, or more, is refused before it is decoded."""
MAX_TOTAL_PIXELS = 500_000_000
"""Of all the frames or pages of a file, which are in memory together."""
TOO_LARGE = f"too large: the limit is under {MAX_PIXELS // 10**6} megapixels; scale it down"
GREY, RGB, CMYK = 1, 3, 4


class UnsupportedError(Exception):
    """Why a file or a picture cannot be taken, and what to do. The caller adds its name."""


@dataclass(frozen=True, eq=False)
class Samples:
    """`colour` is (h, w, GREY | RGB | CMYK), uint8 or uint16; `alpha` is (h, w), of its type."""

    colour: Pixels
    alpha: Pixels | None = None
    palette_indices: Pixels | None = None

    @classmethod
    def split(cls, array: Pixels) -> Samples:
        """From (h, w) or (h, w, c): grey or RGB, with alpha last where c is even."""
        if array.ndim == 2:
            return cls(array[..., None])
        return cls(array) if array.shape[2] % 2 else cls(array[..., :-1], array[..., -1])

    @property
    def channels(self) -> int:
        return int(self.colour.shape[2])

    def joined(self) -> Pixels:
        """Contiguous, with alpha as the last channel; (h, w) for grey alone."""
        if self.alpha is not None:
            return cv2.merge([*cv2.split(self.colour), self.alpha])
        return np.ascontiguousarray(self.colour[..., 0] if self.channels == GREY else self.colour)

    def on_white(self) -> Samples:
        """Without alpha, and so that what was hidden does not come to light."""
        if self.alpha is None:
            return self
        if self.channels == CMYK:
            return Samples(premultiplied(self.colour, self.alpha))
        return Samples(~premultiplied(~self.colour, self.alpha))

    def at_8_bits(self) -> Samples:
        return Samples(to_uint8(self.colour), None if self.alpha is None else to_uint8(self.alpha))


class Page(NamedTuple):
    """One picture of a file that is to be written."""

    samples: Samples
    metadata: Metadata
    xmp: bytes


def _no_frame(number: int) -> Header:
    raise IndexError(number)


@dataclass(frozen=True)
class Header:
    """What is known before the pixels are decoded. `decode` needs the file still open."""

    size: tuple[int, int]
    decode: Callable[[], Samples]
    metadata: Metadata
    xmp: bytes = b""
    is_upright: bool = False
    """The decoder turns the picture itself, so EXIF's orientation does not apply."""
    frame: Callable[[int], Header] = _no_frame
    """That of a later frame or page, from 1. Each is to be decoded before the next is asked for."""


def check_size(size: tuple[int, int]) -> None:
    if size[0] * size[1] >= MAX_PIXELS:
        raise UnsupportedError(f"{size[0]} x {size[1]} pixels is {TOO_LARGE}")
    if min(size) < 1:
        raise UnsupportedError("has no pixels; export it again")


def check_total(pixel_count: int) -> None:
    if pixel_count >= MAX_TOTAL_PIXELS:
        raise UnsupportedError(
            f"too large: the limit for all frames together is under {MAX_TOTAL_PIXELS // 10**6}"
            " megapixels; split it, or convert it to a video"
        )


def widened(values: Pixels, bits: int) -> Pixels:
    """Values of `bits` bits over the whole range of uint8, or of uint16 if they need it."""
    if bits in (8, 16):
        return values
    dtype = np.uint8 if bits < 8 else np.uint16
    levels = np.linspace(0, np.iinfo(dtype).max, 2**bits).round().astype(dtype)
    scaled: Pixels = levels[values.view(np.uint8) if values.dtype == bool else values]
    return scaled
