"""Turn coarse labels of skin and hair into the product's classes. The result is model-labelled."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Indices
from facegraft.compositing.matte import soft_matte
from facegraft.model.landmarks import BROWS, CHIN, LEFT_EYE, OUTER_LIPS, RIGHT_EYE
from facegraft.model.segmentation import Part, Segmentation
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.face_zone import face_zone, fill_hull, grow

_SHAPE = EXAMPLE_SIZE, EXAMPLE_SIZE
_UNDER_NOSE, _EAR_LOBES = 2, [93, 323]
_MUZZLE = [_UNDER_NOSE, 206, 426, 212, 432, 149, 378, CHIN]
_EYEWEAR_REACH = [*BROWS.ravel(), 127, 356, 234, 454, 205, 425, 123, 352]
LINE_CONTRAST, SOLID_CONTRAST = 0.1, 0.85
"""The contrasts in log level from which a line, or a solid area, may be a frame."""


def follow_edges(example: Example, segmentation: Segmentation) -> Floats:
    """(EXAMPLE_SIZE, EXAMPLE_SIZE, len(Part)): a matte for each part."""
    box = 0, 0, EXAMPLE_SIZE, EXAMPLE_SIZE
    return np.dstack([soft_matte(example.pixels, segmentation, [part], box) for part in Part])


def refine_coarse(example: Example) -> Example:
    """Refine superpixel labels in which HAIR includes beards, and SKIN the face and spectacles."""
    one_hot = np.unpackbits(example.allowed[..., None], axis=2, count=len(Part), bitorder="little")
    blurred = cv2.GaussianBlur(one_hot.astype(np.float32), (0, 0), 1.6)
    parts = follow_edges(example, Segmentation(blurred, np.eye(2, 3))).argmax(axis=2)
    allowed = split_skin(example, parts)

    points = example.landmarks.points_px
    for ring in LEFT_EYE, RIGHT_EYE, OUTER_LIPS:
        feature = grow(fill_hull(_SHAPE, points[ring.ravel()]), 3)
        if (allowed[grow(feature, 6) & ~feature] == labels.FACE).mean() > 0.75:
            allowed[feature] |= labels.FACE
    allowed[example.allowed == labels.ANYTHING] = labels.ANYTHING
    return replace(example, allowed=allowed)


def split_skin(example: Example, parts: Indices) -> Indices:
    """Label bits from a map of `Part`s: skin is divided at the jaw, and a beard joins the face."""
    points = example.landmarks.points_px
    zone = face_zone(example)
    skin, hair = np.isin(parts, [Part.FACE, Part.SKIN]), parts == Part.HAIR
    allowed = (1 << parts).astype(np.uint8)
    allowed[skin] = labels.SKIN
    allowed[skin & grow(zone, 2)] |= labels.FACE
    allowed[skin & zone] = labels.FACE
    if hair[fill_hull(_SHAPE, points[_MUZZLE])].mean() > 0.06:
        below_ears = np.arange(EXAMPLE_SIZE)[:, None] > points[_EAR_LOBES, 1].mean()
        under_chin = fill_hull(_SHAPE, np.concatenate([points, points[_MUZZLE] + (0, 22, 0)]))
        allowed[hair & below_ears & grow(under_chin, 5)] |= labels.FACE
        allowed[hair & below_ears & (zone | under_chin)] = labels.FACE
        allowed[hair & fill_hull(_SHAPE, points[_MUZZLE])] = labels.FACE
    return allowed


def eyewear_zone(example: Example) -> Flags:
    """The area that any usual pair of spectacles stays within."""
    return grow(fill_hull(_SHAPE, example.landmarks.points_px[_EYEWEAR_REACH]), 6)


def may_be_frame(example: Example) -> Flags:
    """Thin lines and colours unlike skin. Without this limit a network draws frames too wide."""
    logs = np.log(example.pixels + np.float32(12))
    usual = np.log(cv2.medianBlur(example.pixels, 9) + np.float32(12))
    is_line = np.abs(logs - usual).max(axis=2) > LINE_CONTRAST
    is_solid = np.abs(logs - np.log(example.skin_colour + 12)).max(axis=2) > SOLID_CONTRAST
    return np.asarray(is_line | is_solid | (example.allowed == labels.OTHER))


def allow_eyewear(example: Example, *, certain: bool) -> Example:
    """Leave open where the spectacles end. If they are `certain`, they cover at least the eyes."""
    allowed, points = example.allowed.copy(), example.landmarks.points_px
    zone = eyewear_zone(example)
    allowed[zone] |= labels.LENS
    allowed[zone & may_be_frame(example)] |= labels.SPECTACLES
    if certain:
        for eye in LEFT_EYE, RIGHT_EYE:
            corners = points[eye.ravel()]
            lens = grow(fill_hull(_SHAPE, np.concatenate([corners, np.add(corners, (0, 4, 0))])), 3)
            is_dark = (example.allowed[lens] & labels.OTHER).mean() > 0.5
            allowed[lens] = labels.SPECTACLES if is_dark else labels.EYEWEAR
            allowed[fill_hull(_SHAPE, corners)] = labels.SPECTACLES if is_dark else labels.LENS
    return replace(example, allowed=allowed)
