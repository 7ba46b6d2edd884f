"""The paint stage: the colours and the opacity of a posed face, before it meets the picture."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, box_around
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.drawing import fragments_over
from facegraft.rendering.painting import Coat, paint
from facegraft.transfer.coats import choose_coats
from facegraft.transfer.head import paint_head
from facegraft.transfer.relighting import new_tone


@dataclass(frozen=True, eq=False)
class PaintedFace:
    box: Box
    pixels: Pixels
    """Of the picture's own type."""
    alpha: Pixels
    """(height, width) uint8."""
    tone: Floats
    """(vertices, 3): the level of its plain skin."""


def paint_face(
    identity: Identity, expression: Expression, scene: Scene, new: Geometry, method: Method
) -> PaintedFace:
    """The person's skin, eyes and mouth on the geometry `new`, in the scene's light."""
    tone = new_tone(identity, scene, new, method)
    coats = choose_coats(identity, expression, scene, new, tone, method)
    if method.background == "reflect":
        return PaintedFace(*paint_head(coats, tone, identity.texture, scene, new, method), tone)
    return PaintedFace(*_paint_region(coats, tone, scene, new, method), tone)


def _paint_region(
    coats: list[Coat], tone: Floats, scene: Scene, new: Geometry, method: Method
) -> tuple[Box, Pixels, Pixels]:
    model, pixels = new.model, scene.picture.pixels
    region = method.surface if method.region == "face" else method.region
    triangles, vertices = _surface(model, region)
    box = box_around(new.vertices_px.take(vertices, axis=0), 2, pixels.shape)
    if method.complete and method.skin == "target":
        # Around the edge of the face, the scene's own skin looks better than the model's.
        coats = [*coats[:-1], replace(coats[-1], weight=1 - model.region("rim"))]
    fragments = fragments_over(new, box, triangles)
    return box, *paint(fragments, coats, tone, model.region(region), pixels.dtype)


@lru_cache(maxsize=16)
def _surface(model: MorphableModel, region: str) -> tuple[Indices, Indices]:
    """The triangles to draw, and the vertices that bound them."""
    inside = model.region(region) > 0
    # The nose may hide an eye, so all of the face is drawn even where it is clear.
    drawn = inside | (model.region("face") > 0)
    return model.triangles[drawn[model.triangles].any(axis=1)], np.flatnonzero(inside)
