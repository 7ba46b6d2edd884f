"""Which face of one shot is which of another, by the fine detail of its skin and by its place.

The shots of a burst are seconds apart, so a person's brows, creases, stubble and moles repeat
almost pixel for pixel. That needs no recogniser, and does not hold from one day to the next.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Indices, Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import crop, square_around
from facegraft.pipeline.analyze import Analysis
from facegraft.rendering.rasteriser import rasterise

BUNDLED_DETAIL = Path(__file__).parent / "data" / "common_detail.npz"
CROP_PX = 144
"""A crop of this size has about as many pixels across the face as the map has cells."""
DETAIL_CELLS = 0.7, 2.0
FORESHORTENED = 0.4, 0.9
# Two people's detail correlates by up to about 0.3, and one person's mostly by 0.4 to 0.8.
# Lowering any of these pairs more faces, and risks giving somebody another's.
SAME_ANYWHERE, SAME_IF_EXPECTED, SAME_IF_TURNED = 0.42, 0.35, (0.3, 0.2)
TURNED_DEG, SAME_COLOURS = 15, (0.75, 0.88)
PLACE_WIDTHS, TIE, FEW_LEFT = 0.75, 0.05, 2
PEDESTAL = 12

# From the logarithms of red, green and blue to brightness, red less green, and blue less green.
_TO_OPPONENTS = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]])
_OPPONENT_BINS = (16, 24, 24), ((2.4, 5.7), (-0.8, 0.8), (-0.8, 0.8))


@dataclass(frozen=True, eq=False)
class DetailMap:
    """A face as it looks from the front, in cells of 2 mm."""

    points: Floats
    """(468, 3): each landmark's cell, and a depth of 0."""
    triangles: Indices
    counted: Flags
    """The cells that an expression changes little: neither the eyes nor the mouth."""

    def detail(self, pixels: Pixels, face: Landmarks) -> Floats:
        """(counted cells,): the face's fine detail, at one contrast everywhere."""
        square = square_around(face)
        in_crop = cv2.transform(
            face.points_px[None, : len(self.points), :2], square.to_crop(CROP_PX)
        )
        places = rasterise(self.points, self.triangles, self.counted.shape).interpolate(in_crop[0])
        grey = np.log(crop(pixels, square, CROP_PX).mean(axis=2, dtype=np.float32) + PEDESTAL)
        flat = cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        fine, coarse = (cv2.GaussianBlur(flat, (0, 0), cells) for cells in DETAIL_CELLS)
        contrast = cv2.GaussianBlur((fine - coarse) ** 2, (0, 0), DETAIL_CELLS[1])
        detail = ((fine - coarse) / np.sqrt(contrast + 1e-4))[self.counted]
        # The side that is turned away is smeared over the map, and alike in everybody.
        slopes = np.stack([np.gradient(places, axis=axis) for axis in (1, 0)], axis=-1)
        areas = cv2.GaussianBlur(np.linalg.det(slopes), (0, 0), 1)[self.counted]
        return np.asarray(detail * np.interp(areas / np.median(areas), FORESHORTENED, (0, 1)))


@dataclass(frozen=True, eq=False)
class Signature:
    """What tells one face of a shot from the others."""

    detail: Floats
    """Of length 1, and without what all faces have in common."""
    colours: Floats
    """The square root of a histogram of the head, so that a dot product is the share in common."""
    angles_deg: Floats
    """Yaw and pitch."""
    centre: Floats
    """Like `width`, in widths of the picture."""
    width: float

    @classmethod
    def of(cls, face: Analysis) -> "Signature":
        pixels, landmarks, pose = face.picture.pixels, face.landmarks, face.geometry.pose
        layout, common = _bundled()
        detail = layout.detail(pixels, landmarks)
        detail -= common @ detail @ common
        logs = np.log(crop(pixels, square_around(landmarks), CROP_PX) + np.float32(PEDESTAL))
        counts = np.histogramdd(logs.reshape(-1, 3) @ _TO_OPPONENTS, *_OPPONENT_BINS)[0].ravel()
        return cls(
            detail / max(float(np.linalg.norm(detail)), 1e-6),
            np.sqrt(counts / max(counts.sum(), 1)),
            np.array([pose.yaw_deg, pose.pitch_deg]),
            np.array(landmarks.centre_px) / pixels.shape[1],
            landmarks.width_px / pixels.shape[1],
        )


def pair_faces(first: Sequence[Signature], second: Sequence[Signature]) -> dict[int, int]:
    """From indices of `first` to those of `second`. A face that is in doubt is left out."""
    if not (first and second):
        return {}
    alike = np.array([[each.detail @ other.detail for other in second] for each in first])
    moves = np.array([[other.centre - each.centre for other in second] for each in first])
    # The faces that are surely the same tell how far the camera has moved.
    is_sure = _is_mutual_best(alike) & (alike >= SAME_ANYWHERE)
    moves -= np.median(moves[is_sure], axis=0) if is_sure.sum() > 1 else 0
    reach = PLACE_WIDTHS * np.array([[each.width] for each in first])
    is_in_place = np.linalg.norm(moves, axis=2) < reach
    # Among many faces that are left over, some two are bound to look a little alike.
    are_few_left = max(alike.shape) - is_sure.sum() <= FEW_LEFT
    needed = np.full(alike.shape, SAME_ANYWHERE)
    for row, column in np.argwhere(is_in_place | are_few_left):
        needed[row, column] = _needed_if_expected(first[row], second[column])
    # Place only breaks a tie, as between twins: people do change places.
    is_best = _is_mutual_best(alike + TIE * is_in_place)
    rows, columns = np.nonzero(is_best & (alike >= needed))
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def _needed_if_expected(first: Signature, second: Signature) -> float:
    """A turn of the head lowers the correlation, of two people too, and like colours add proof."""
    turned = min(math.dist(first.angles_deg, second.angles_deg) / TURNED_DEG, 1)
    if_turned = float(np.interp(first.colours @ second.colours, SAME_COLOURS, SAME_IF_TURNED))
    return SAME_IF_EXPECTED + turned * (if_turned - SAME_IF_EXPECTED)


def _is_mutual_best(scores: Floats) -> Flags:
    return np.asarray((scores == scores.max(axis=0)) & (scores == scores.max(axis=1)[:, None]))


@cache
def _bundled() -> tuple[DetailMap, Floats]:
    """The map, and (k, counted cells): the orthonormal patterns that many people share."""
    with np.load(BUNDLED_DETAIL) as stored:
        layout = DetailMap(stored["points"], stored["triangles"], stored["counted"])
        return layout, stored["common"].astype(np.float32)
