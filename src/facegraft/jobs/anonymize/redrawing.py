"""Draw the covers and the strangers of one picture or frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.jobs.anonymize.cover import Cover
from facegraft.media.picture import Picture, Provenance
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, box_around, within

if TYPE_CHECKING:
    from facegraft.jobs.anonymize.strangers.disguise import Disguise


def redraw(
    picture: Picture,
    disguises: Sequence[Disguise],
    covers: Sequence[Cover],
    spared: Sequence[Landmarks],
    surrounds: Sequence[Cover] = (),
) -> Picture:
    """`surrounds` hide the hair and the ears about the strangers."""
    # All the old faces go before any is composed, since a new one's layers copy its surroundings.
    canvas = picture.pixels.copy()
    for cover in covers:
        cover.draw(canvas)
    if covers and disguises:
        for disguise in disguises:
            box, inside = _inside(disguise.host.landmarks, canvas.shape)
            own = inside & (disguise.host.mask.over(box) > 0.5)
            canvas[within(box)][own] = picture.pixels[within(box)][own]
        for cover in (each for each in covers if each.is_by_hand):
            cover.draw(canvas)
    for disguise in disguises:
        disguise.wipe(canvas)
    result = picture.with_pixels(canvas, Provenance.COMPOSITE_SYNTHETIC)
    if disguises:
        from facegraft.pipeline.flatten import flatten

        result = flatten(result, [disguise.layers(result) for disguise in disguises], spend=True)
    replaced = [disguise.host.landmarks for disguise in disguises]
    if surrounds:
        strangers = result.pixels.copy()
        for cover in surrounds:
            cover.draw(result.pixels)
        for face in replaced:
            box, inside = _inside(face, canvas.shape)
            result.pixels[within(box)][inside] = strangers[within(box)][inside]
    for face in spared:
        _restore(result.pixels, picture.pixels, face, replaced, covers)
    if picture.alpha is None:
        return result
    return _without_hidden_pictures(result, picture.alpha.copy(), replaced, [*covers, *surrounds])


def _restore(
    canvas: Pixels,
    original: Pixels,
    spared: Landmarks,
    replaced: Sequence[Landmarks],
    covers: Sequence[Cover],
) -> None:
    """Undo what a neighbour's warp did to a spared face, short of baring that neighbour."""
    box = box_around(spared.points_px, 1, canvas.shape)
    inside = np.zeros(canvas.shape[:2], np.uint8)
    for face, value in ((spared, 1), *((other, 0) for other in replaced)):
        cv2.fillConvexPoly(inside, _hull(face), (value,))
    for cover in covers:
        covered, opacity = cover.opacity(canvas.shape)
        inside[within(covered)][opacity > 0] = 0
    cv2.copyTo(original[within(box)], inside[within(box)], canvas[within(box)])


def _without_hidden_pictures(
    picture: Picture, alpha: Pixels, replaced: Sequence[Landmarks], covers: Sequence[Cover]
) -> Picture:
    """Transparency can hold a face's features, and can hide pixels that an editor erased."""
    for cover in covers:
        cover.draw(alpha[..., None])
    for face in replaced:
        box, inside = _inside(face, alpha.shape)
        if inside.any():
            alpha[within(box)][inside] = np.median(alpha[within(box)][inside])
    picture.pixels[alpha == 0] = 0
    return replace(picture, alpha=alpha)


def _inside(face: Landmarks, picture_shape: tuple[int, ...]) -> tuple[Box, Pixels]:
    box = left, top, right, bottom = box_around(face.points_px, 1, picture_shape)
    inside = np.zeros((bottom - top, right - left), np.uint8)
    cv2.fillConvexPoly(inside, _hull(face) - (left, top), (1,))
    return box, inside > 0


def _hull(face: Landmarks) -> Pixels:
    return cv2.convexHull(np.rint(face.points_px[:, :2]).astype(np.int32))
