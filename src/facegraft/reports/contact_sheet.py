"""Many pictures side by side in one."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.colour import convert_profile, to_uint8
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks

GAP_PX = 4
PAPER, INK = (32, 32, 32), (235, 235, 235)
PORTRAIT_IN_FACE_WIDTHS = 2.0


def contact_sheet(
    pictures: Sequence[PictureLike | None],
    *,
    columns: int | None = None,
    captions: Sequence[str] | None = None,
    cell_px: int | tuple[int, int] = 250,
) -> Picture:
    """A grid in sRGB, filled row by row, which is labelled as altered when it is saved.

    Each picture is scaled to fit a cell of `cell_px`, a side or a (width, height). None leaves
    a cell empty. Without `columns` the grid is about square.
    """
    width, height = (cell_px, cell_px) if isinstance(cell_px, int) else cell_px
    columns = columns or math.ceil(math.sqrt(len(pictures))) or 1
    # OpenCV's font has Latin and Cyrillic in full, where Pillow's lacks even accents.
    font, text_px = cv2.FontFace("sans"), max(11, width // 20)
    caption_px = GAP_PX + round(1.2 * text_px) if captions else 0
    step_x, step_y = width + GAP_PX, height + caption_px + GAP_PX
    rows = math.ceil(len(pictures) / columns)
    sheet = np.full((rows * step_y + GAP_PX, columns * step_x + GAP_PX, 3), PAPER, np.uint8)
    inputs: list[Path] = []
    for index, item in enumerate(pictures):
        row, column = divmod(index, columns)
        y, x = GAP_PX + row * step_y, GAP_PX + column * step_x
        cell = sheet[y : y + height + caption_px, x : x + width]
        if item is not None:
            picture = load_picture(item)
            inputs += picture.inputs
            small = thumbnail(picture, width, height)
            top, left = (height - small.shape[0]) // 2, (width - small.shape[1]) // 2
            cell[top : top + small.shape[0], left : left + small.shape[1]] = small
        if captions and index < len(captions):
            # A file's name may hold bytes that are no text, which OpenCV cannot take.
            caption = captions[index].encode(errors="replace").decode()
            cv2.putText(cell, caption, (0, height + 1 + text_px), INK, font, text_px)
    return Picture(sheet).made_from(*inputs)


def thumbnail(picture: Picture, width_px: int, height_px: int) -> Pixels:
    """The picture in 8-bit sRGB, as large as fits."""
    size = np.array(picture.pixels.shape[1::-1])
    scale = min(width_px / size[0], height_px / size[1])
    fitted = np.maximum(1, np.rint(size * scale)).astype(int).tolist()
    filtering = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(picture.pixels, fitted, interpolation=filtering)
    return convert_profile(to_uint8(pixels), picture.icc_profile, None)


def portrait(picture: Picture, landmarks: Landmarks | None) -> Picture:
    """The part of the picture around that face; all of it when there is none."""
    if landmarks is None:
        return picture
    reach = max(1.0, PORTRAIT_IN_FACE_WIDTHS * landmarks.width_px / 2)
    size = np.array(picture.pixels.shape[1::-1])
    centre = np.clip(landmarks.centre_px, 0, size - 1)
    left, top = np.maximum(0, centre - reach).astype(int)
    right, bottom = (centre + reach + 1).astype(int)
    pixels = np.ascontiguousarray(picture.pixels[top:bottom, left:right])
    return Picture(pixels, name=picture.name, metadata=picture.metadata, inputs=picture.inputs)
