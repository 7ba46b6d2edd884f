"""Pictures as the page shows them. They travel in the tab's own websocket, and have no address."""

from base64 import b64encode
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.layers import draw
from facegraft.media.colour import to_uint8
from facegraft.media.metadata import Metadata
from facegraft.media.picture import Picture
from facegraft.media.writing import encode_picture
from facegraft.model.mask import Box
from facegraft.studio.editing.window import Window

CHECKS_ACROSS = 32


@dataclass(frozen=True)
class Patch:
    """What a stage draws over `box` of its picture."""

    url: str
    box: Box


def patch_of(window: Window) -> Patch:
    return Patch(data_url(window.picture), window.box)


def data_url(picture: Picture, *, backdrop: tuple[int, int, int] | None = None) -> str:
    """A JPEG in the picture's colour profile. `backdrop`, or a chequerboard, shows through it."""
    pixels = to_uint8(picture.pixels)
    if picture.alpha is not None:
        canvas = np.full_like(pixels, backdrop) if backdrop else _chequerboard(*pixels.shape[:2])
        draw(canvas, 0, 0, pixels, to_uint8(picture.alpha))
        pixels = canvas
    metadata = Metadata(icc_profile=picture.icc_profile)
    data = encode_picture(Picture(pixels, metadata=metadata, provenance=picture.provenance), ".jpg")
    return f"data:image/jpeg;base64,{b64encode(data).decode()}"


def _chequerboard(height: int, width: int) -> Pixels:
    side_px = max(max(height, width) // CHECKS_ACROSS, 1)
    odd_rows, odd_columns = (np.arange(count) // side_px % 2 == 1 for count in (height, width))
    greys = np.where(odd_rows[:, None] ^ odd_columns, np.uint8(212), np.uint8(238))
    return cv2.cvtColor(greys, cv2.COLOR_GRAY2RGB)
