"""The three layers of Blanz et al. 2004, section 5, within one face's box."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Pixels
from facegraft.kernels import kernel
from facegraft.model.mask import Box


@dataclass(frozen=True, eq=False)
class Layer:
    box: Box
    pixels: Pixels
    """Of the picture's own type."""
    alpha: Pixels
    """(height, width) uint8."""


@dataclass(frozen=True, eq=False)
class Layers:
    background: Layer | None
    """The picture, changed to meet the new outline."""
    face: Layer
    front: Pixels
    """uint8 over the face's box: hair and whatever else stays in front.

    It has no colours of its own. They are the picture's, so one face never covers its neighbour
    with the pixels that the neighbour had before.
    """
    px_per_mm: float
    """Larger is nearer."""
    synthetic: bool = False


@kernel
def draw(canvas: Pixels, left: int, top: int, pixels: Pixels, alpha: Pixels) -> None:
    """Lay `pixels` over the canvas, in place."""
    width = alpha.shape[1]
    covers = np.empty(3 * width, np.uint8)
    for y in range(len(alpha)):
        for x in range(width):
            covers[3 * x] = covers[3 * x + 1] = covers[3 * x + 2] = alpha[y, x]
        under, over = canvas[top + y].ravel()[3 * left :], pixels[y].ravel()
        for at in range(3 * width):
            mixed = np.uint32(over[at] * covers[at] + under[at] * (255 - covers[at]) + 127)
            under[at] = mixed // np.uint32(255)
