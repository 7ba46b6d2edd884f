"""A mark that people can see, which stays when a site strips the metadata."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facegraft.arrays import Floats, Pixels
from facegraft.media.bitmap import MaskedLayer
from facegraft.media.colour import premultiplied
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture

TEXT = "FACE ALTERED"
_TEXT_SHARE = 0.035  # Of the picture's shorter side.
_MIN_TEXT_PX = 10
_PLATE_OPACITY = 0.7


def add_visible_label(picture: PictureLike) -> Picture:
    """A copy with the mark in the lower left corner of each frame, opaque even on a cut-out."""
    return Picture.of_frames(map(_marked, load_picture(picture).frames))


def _marked(picture: Picture) -> Picture:
    pixels, alpha = picture.pixels.copy(), picture.alpha
    window, _ = _lettering(*pixels.shape[:2])
    if alpha is not None:
        alpha = alpha.copy()
        pixels[window] = premultiplied(pixels[window], alpha[window])  # The hidden stays hidden.
        alpha[window] = np.iinfo(alpha.dtype).max
    draw_visible_label(pixels)
    mark = MaskedLayer("Label", window[1].start, window[0].start, pixels[window])
    layers = (*picture.layers, mark) if picture.layers else ()
    return replace(picture, pixels=pixels, alpha=alpha).with_parts(layers=layers)


def draw_visible_label(pixels: Pixels) -> None:
    """Draw the mark into `pixels` (h, w, 3), such as a frame of a video: white on a dark plate."""
    window, ink = _lettering(*pixels.shape[:2])
    plate = pixels[window] * np.float32(1 - _PLATE_OPACITY)
    pixels[window] = np.rint(plate + ink * (np.iinfo(pixels.dtype).max - plate))


@lru_cache(maxsize=8)
def _lettering(height: int, width: int) -> tuple[tuple[slice, slice], Floats]:
    """Where the plate lies, and the letters' coverage (rows, columns, 1) of it."""
    text_px = max(_MIN_TEXT_PX, round(_TEXT_SHARE * min(height, width)))
    font = ImageFont.load_default(text_px)
    plate = Image.new("L", (round(font.getlength(TEXT)) + text_px, round(1.5 * text_px)))
    centre = (plate.width // 2, plate.height // 2)
    ImageDraw.Draw(plate).text(centre, TEXT, 255, font, anchor="mm", stroke_width=text_px // 40)
    margin = min(text_px // 2, min(height, width) // 16)
    room = (min(plate.width, width - 2 * margin), min(plate.height, height - 2 * margin))
    plate = plate.resize(room)
    rows = slice(height - margin - plate.height, height - margin)
    columns = slice(margin, margin + plate.width)
    return (rows, columns), np.asarray(plate, np.float32)[..., None] / 255
