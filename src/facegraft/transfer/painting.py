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
from facegraft.rendering.rasteriser import Fragments
from facegraft.transfer.coats import choose_coats
from facegraft.transfer.head import paint_head
from facegraft.transfer.learned import repaint
from facegraft.transfer.regions import painted_share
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
    identity: Identity,
    expression: Expression,
    scene: Scene,
    new: Geometry,
    method: Method,
) -> PaintedFace:
    """The person's skin, eyes and mouth in the scene's light.

    A relit texture is drawn on the geometry `new`. The learned transfer is painted on the old face,
    which takes its new shape when the picture is bent.
    """
    tone = new_tone(identity, scene, new, method)
    if method.transfer == "learned":
        box, fragments = _drawn(scene.geometry, "face", scene)
        pixels = repaint(box, fragments, identity, scene, method)
        return PaintedFace(box, pixels, fragments.covered * np.uint8(255), tone)
    coats = choose_coats(identity, expression, scene, new, tone, method)
    if method.background == "reflect":
        return PaintedFace(*paint_head(coats, tone, identity.texture, scene, new, method), tone)
    return PaintedFace(*_paint_region(coats, tone, scene, new, method), tone)


def _paint_region(
    coats: list[Coat], tone: Floats, scene: Scene, new: Geometry, method: Method
) -> tuple[Box, Pixels, Pixels]:
    model, pixels = new.model, scene.picture.pixels
    region = method.surface if method.region == "face" else method.region
    box, fragments = _drawn(new, region, scene)
    if method.complete and method.skin == "target":
        # Around the edge of the face, the scene's own skin looks better than the model's.
        coats = [*coats[:-1], replace(coats[-1], weight=1 - model.region("rim"))]
    return box, *paint(fragments, coats, tone, painted_share(model, region), pixels.dtype)


def _drawn(geometry: Geometry, region: str, scene: Scene) -> tuple[Box, Fragments]:
    triangles, vertices = _surface(geometry.model, region)
    box = box_around(geometry.vertices_px.take(vertices, axis=0), 2, scene.picture.pixels.shape)
    return box, fragments_over(geometry, box, triangles)


@lru_cache(maxsize=16)
def _surface(model: MorphableModel, region: str) -> tuple[Indices, Indices]:
    """The triangles to draw, and the vertices that bound them."""
    inside = painted_share(model, region) > 0
    # The nose may hide an eye, so all of the face is drawn even where it is clear.
    drawn = inside | (model.region("face") > 0)
    return model.triangles[drawn[model.triangles].any(axis=1)], np.flatnonzero(inside)
