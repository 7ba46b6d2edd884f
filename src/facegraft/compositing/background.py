"""The background stage: the picture behind a new face, kept, bent or continued to meet it."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.layers import Layer
from facegraft.compositing.reflection import recoloured, reflected_layer
from facegraft.compositing.surroundings import Surroundings, face_area, surroundings_of
from facegraft.compositing.warp import Warp, shape_warp
from facegraft.method import Method
from facegraft.model.face import Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, within
from facegraft.transfer.painting import PaintedFace


@dataclass(frozen=True, eq=False)
class Background:
    under: Pixels
    """Over the new face's box: the old face and its surroundings, which the new one blends into."""
    layer: Layer | None = None
    """What changes in the picture."""
    warp: Warp | None = None
    """How the picture was bent, if it was."""
    around: Surroundings | None = None
    """What it was continued from, if it was."""


def meet_outline(scene: Scene, new: Geometry, face: PaintedFace, method: Method) -> Background:
    if method.background == "reflect":
        return _reflected(scene, new, face, method)
    if method.background == "keep" or np.array_equal(new.vertices_px, scene.geometry.vertices_px):
        return Background(np.ascontiguousarray(scene.picture.pixels[within(face.box)]))
    return _warped(scene, new, face.box, method)


def _warped(scene: Scene, new: Geometry, box: Box, method: Method) -> Background:
    warp = shape_warp(scene, new, box, spare_surroundings=method.transfer == "learned")
    warped = warp.apply(scene.picture.pixels[within(warp.box)], warp.box)
    under = np.ascontiguousarray(warped[within(box, warp.box)])
    return Background(under, Layer(warp.box, warped, warp.moved()), warp=warp)


def _reflected(scene: Scene, new: Geometry, face: PaintedFace, method: Method) -> Background:
    around = surroundings_of(scene, new, face.box)
    if method.skin == "source":
        around = recoloured(scene, around, np.median(face.tone / scene.light.tone, axis=0))
    layer = reflected_layer(scene, around, face_area(new.model, around.new_face))
    return Background(around.pixels, layer, around=around)
