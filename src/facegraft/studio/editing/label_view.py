"""A labelled frame as the person who corrects it sees it."""

import cv2
import numpy as np

from facegraft.media.colour import to_uint8
from facegraft.media.picture import Picture
from facegraft.model.mask import within
from facegraft.model.segmentation import Part
from facegraft.studio.editing.tints import TINTS, tint
from facegraft.studio.editing.window import Window
from facegraft.training.label_set import LabelSet

SIDE_PX = 900
BORDER_OPACITY = 0.8


def tinted_regions(label_set: LabelSet, name: str) -> Window:
    """The part that has regions, enlarged, with their borders drawn and the face tinted."""
    picture, regions = label_set.picture(name), label_set.regions(name)
    mask = label_set.mask(name, shape=picture.pixels.shape)
    left, top, width, height = cv2.boundingRect(((regions > 0) | ~regions.any()).astype(np.uint8))
    box, scale = (left, top, left + width, top + height), SIDE_PX / max(width, height)
    canvas, mask, regions = (
        cv2.resize(array[within(box)], None, None, scale, scale, how)
        for array, how in (
            (to_uint8(picture.pixels), cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA),
            (mask, cv2.INTER_NEAREST_EXACT),
            (regions.astype(np.uint16), cv2.INTER_NEAREST_EXACT),
        )
    )
    borders = cv2.morphologyEx(regions, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    tint(canvas, mask / np.float32(255), TINTS[Part.FACE])
    tint(canvas, borders.astype(np.float32), (255, 255, 255), BORDER_OPACITY)
    return Window(Picture(canvas, metadata=picture.metadata), box, scale)
