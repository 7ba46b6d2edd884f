"""A photo prepared once to take any face whole, complexion included (Blanz et al., 6 and 7)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.complexion import skin_matte, with_complexion
from facegraft.compositing.layers import Layer, draw
from facegraft.compositing.matte import crop_box, soft_matte
from facegraft.media.picture import Picture
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.mask import Mask, scale_of, within
from facegraft.model.segmentation import Part, Segmentation
from facegraft.pipeline.analyze import Analysis
from facegraft.pipeline.compose import compose
from facegraft.pipeline.flatten import flatten

MARGIN_MM = 5.0


@dataclass(frozen=True, eq=False)
class Backdrop:
    """An analysed photo with its skin and its hair cut out as layers."""

    analysis: Analysis
    skin: Layer
    """The face, ears, neck and chest, which take the new complexion."""
    hair: Layer
    """The hair, which is drawn last and unchanged."""

    @property
    def scene(self) -> Scene:
        return self.analysis.scene


def prepare_backdrop(analysis: Analysis) -> Backdrop:
    picture, segmentation = analysis.picture, analysis.segmentation
    pixels = picture.pixels
    box, skin = skin_matte(analysis.scene)
    head = (0, 0, 1, 1)
    hair: Pixels = np.zeros((1, 1), np.uint8)
    if segmentation:
        head = crop_box(segmentation, pixels.shape)
        matte = soft_matte(pixels, segmentation, [Part.HAIR], head)
        margin = _around_hair(segmentation, analysis.geometry.pose.px_per_mm).over(head)
        # A pixel that is partly skin must not get its old colour back.
        bare = Mask(skin / np.float32(255), np.array([[1.0, 0, -box[0]], [0, 1, -box[1]]]))
        kept = np.maximum(matte, margin) - 2 * bare.over(head)
        hair = cv2.convertScaleAbs(np.maximum(kept, 0), alpha=255)
    return Backdrop(analysis, cut_layer(picture, box[:2], skin), cut_layer(picture, head[:2], hair))


def _around_hair(segmentation: Segmentation, px_per_mm: float) -> Mask:
    """The background beside the hair. If that moved, the hair's outline would show twice."""
    cells_per_mm = px_per_mm * scale_of(segmentation.crop_from_picture)

    def near(*parts: Part) -> Floats:
        apart = (Mask.of_parts(segmentation, parts).values < 0.5).view(np.uint8)
        # Without such a part, every distance is the largest float.
        cells = np.minimum(cv2.distanceTransform(apart, cv2.DIST_L2, 3), apart.size)
        distances_mm = cells / cells_per_mm
        return np.asarray(np.clip(2 - distances_mm / MARGIN_MM, 0, 1), np.float32)

    values = near(Part.HAIR) * (1 - near(Part.FACE, Part.SKIN, Part.LENS))
    return Mask(values, segmentation.crop_from_picture)


def cut_layer(picture: Picture, corner_px: Sequence[int], alpha: Pixels) -> Layer:
    """The picture under a uint8 matte whose top left corner is there."""
    left, top = corner_px
    box = (left, top, left + alpha.shape[1], top + alpha.shape[0])
    pixels = np.ascontiguousarray(picture.pixels[within(box)])
    if min(left, top) < 0 or pixels.shape[:2] != alpha.shape:
        raise ValueError("a layer leaves its picture")
    return Layer(box, pixels, alpha)


def insert(
    identity: Identity, expression: Expression, backdrop: Backdrop, method: Method
) -> Picture:
    """The backdrop with this person's face, in its pose and light."""
    scene = with_complexion(backdrop.scene, backdrop.skin, identity.texture)
    method = replace(method, skin="target", transfer="relit")
    return flatten(scene.picture, [compose(identity, expression, scene, method=method)])


def insert_under_hair(
    identity: Identity, expression: Expression, backdrop: Backdrop, method: Method
) -> Picture:
    """Like `insert`, but the hair is put back as it was, so it is not bent."""
    result, hair = insert(identity, expression, backdrop, method), backdrop.hair
    draw(result.pixels, *hair.box[:2], hair.pixels, hair.alpha)
    return result
