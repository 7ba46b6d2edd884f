"""What lies around and in front of the face that is to be replaced, at every pixel of a box."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Flags, Floats, Pixels
from facegraft.compositing.continuation import distance_px
from facegraft.compositing.hair import luminance_key
from facegraft.compositing.matte import soft_matte
from facegraft.model.face import Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, ramp, within
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import FACE_PARTS, SKIN_PARTS, Part
from facegraft.rendering.drawing import fragments_over
from facegraft.rendering.rasteriser import Fragments

# The fitted contour may miss the real one by this much. What is neither skin nor hair any deeper
# in is an occluder, and is taken to reach this far out.
CONTOUR_SLACK_MM, OCCLUDER_REACH_MM = 6.0, (12.0, 16.0)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The mattes are (height, width), from 0 to 1."""

    box: Box
    pixels: Pixels
    depth_mm: Floats
    """How far inside the fitted face's contour, and 0 beyond it."""
    face: Floats
    skin: Floats
    """Face, ears and neck."""
    hair: Floats
    clear: Floats
    """0 around an occluder, such as a hand that lies across the contour."""
    new_face: Fragments


def surroundings_of(scene: Scene, new: Geometry, box: Box) -> Surroundings:
    old, model = scene.geometry, scene.geometry.model
    px_per_mm, pixels = old.pose.px_per_mm, np.ascontiguousarray(scene.picture.pixels[within(box)])
    fragments = fragments_over(old, box)
    assert scene.segmentation
    face, skin, hair = (
        soft_matte(scene.picture.pixels, scene.segmentation, parts, box)
        for parts in (FACE_PARTS, SKIN_PARTS, (Part.HAIR,))
    )
    if scene.hair:
        hair = scene.hair.over(box)
        face, skin = np.minimum(face, 1 - hair), np.minimum(skin, 1 - hair)
    else:
        keyable = fragments.interpolate(model.region("face") * ramp(model.region("eyes"), 0.3, 0))
        key, trust = luminance_key(pixels, hair, skin, keyable, px_per_mm)
        change = trust * (key * np.minimum(hair + skin, 1) - hair)
        skin, hair = np.clip(skin - change, 0, 1), hair + change
    fitted = face_area(model, fragments)
    depth_mm = distance_px(fitted) / px_per_mm
    occluder = thick((depth_mm > CONTOUR_SLACK_MM) & (skin + hair < 0.3), max(px_per_mm, 0.9))
    clear = ramp(distance_px(~occluder) / px_per_mm, *OCCLUDER_REACH_MM)
    return Surroundings(box, pixels, depth_mm, face, skin, hair, clear, fragments_over(new, box))


def face_area(model: MorphableModel, fragments: Fragments) -> Flags:
    return fragments.interpolate(model.region("face") * (1 - model.region("neck"))) > 0.5


def thick(area: Flags, radius_px: float) -> Flags:
    """The parts of `area` that a disc of this radius fits into."""
    return area & (distance_px(distance_px(area) <= radius_px) <= radius_px + 1)
