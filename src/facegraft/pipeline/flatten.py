"""Draw the layers of every face into the picture."""

from collections.abc import Iterable

import cv2

from facegraft.compositing.layers import Layers, draw
from facegraft.media.picture import Picture, PictureLike, Provenance
from facegraft.media.reading import load_picture


def flatten(picture: PictureLike, faces: Iterable[Layers], *, spend: bool = False) -> Picture:
    """A new picture: all backgrounds first, then the faces from far to near.

    With `spend`, the faces may be drawn into `picture` itself, which saves copying a large photo.
    """
    picture = load_picture(picture)
    faces = sorted(faces, key=lambda layers: layers.px_per_mm)
    # Among several faces, one's background may be a view of what another is drawn over.
    in_place = spend and len(faces) == 1 and picture.pixels.flags.writeable
    canvas = picture.pixels if in_place else picture.pixels.copy()
    for layer in filter(None, (layers.background for layers in faces)):
        draw(canvas, *layer.box[:2], layer.pixels, layer.alpha)
    for layers in faces:
        alpha = cv2.multiply(layers.face.alpha, ~layers.front, scale=1 / 255)
        draw(canvas, *layers.face.box[:2], layers.face.pixels, alpha)
    synthetic = any(layers.synthetic for layers in faces)
    label = Provenance.COMPOSITE_SYNTHETIC if synthetic else Provenance.COMPOSITE
    return picture.with_pixels(canvas, label)
