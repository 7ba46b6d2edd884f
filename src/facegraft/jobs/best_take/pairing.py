"""Which face of one shot is which of another, by its skin, its hair, its colours and its place.

The shots of a burst are seconds apart, so a person's brows, creases, stubble, moles and locks of
hair repeat almost pixel for pixel. That needs no recogniser, and does not hold on another day.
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
from facegraft.model.mask import Mask
from facegraft.model.segmentation import FACE_PARTS, Part
from facegraft.perception.crops import crop, square_around
from facegraft.pipeline.analyze import Analysis
from facegraft.rendering.rasteriser import rasterise

BUNDLED_DETAIL = Path(__file__).parent / "data" / "common_detail.npz"
CROP_PX = 144
"""A crop of this size has about as many pixels across the face as the map has cells."""
DETAIL_CELLS = 0.7, 2.0
FORESHORTENED = 0.4, 0.9
HEAD_PX, STRANDS_BLUR_PX = 96, 2.5
# Two people's detail correlates by up to about 0.3, and one person's mostly by 0.4 to 0.8.
SAME_DETAIL = 0.42
# The weights beside the detail's 1, by logistic regression on pairs from London, Pointing'04 and
# the clips. A turn counts in favour, since it lowers all else, for two people as well as for one.
COLOURS_WEIGHT, STRANDS_WEIGHT, TURN_WEIGHT, TURNED_DEG = 0.35, 0.23, 0.26, 30
# Strangers there reach 0.75. Lowering these pairs more faces, and risks giving somebody another's.
SAME_ANYWHERE, SAME_IF_EXPECTED = 0.88, 0.77
PLACE_WIDTHS, TIE, FEW_LEFT = 0.75, 0.05, 2
PEDESTAL = 12

# From the logarithms of red, green and blue to brightness, red less green, and blue less green.
_TO_OPPONENTS = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]])
_OPPONENT_BINS = (16, 48, 48), ((2.4, 5.7), (-0.8, 0.8), (-0.8, 0.8))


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
    """The square root of histograms of hair and face, so that a dot product is the share in common.

    The background is left out, since a stranger in the same place has the same.
    """
    strands: Floats
    """Of length 1: where the hair lies, and which way it runs."""
    angles_deg: Floats
    """Yaw and pitch."""
    centre: Floats
    """Like `width`, in widths of the picture."""
    width: float

    @classmethod
    def of(cls, face: Analysis) -> Signature:
        pixels, landmarks, pose = face.picture.pixels, face.landmarks, face.geometry.pose
        layout, common = _bundled()
        detail = layout.detail(pixels, landmarks)
        detail -= common @ detail @ common
        square = square_around(landmarks)
        logs = np.log(crop(pixels, square, HEAD_PX) + np.float32(PEDESTAL))
        assert face.segmentation
        hair, skin = (
            Mask.of_parts(face.segmentation, parts)
            .moved(square.to_picture(HEAD_PX))
            .over((0, 0, HEAD_PX, HEAD_PX))
            for parts in ([Part.HAIR], FACE_PARTS)
        )
        return cls(
            _unit(detail),
            _unit(np.sqrt([_histogram(logs, hair), _histogram(logs, skin)])),
            _unit(_strands(logs.mean(axis=2), hair)),
            np.array([pose.yaw_deg, pose.pitch_deg]),
            np.array(landmarks.centre_px) / pixels.shape[1],
            landmarks.width_px / pixels.shape[1],
        )

    def likeness(self, other: Signature) -> float:
        """All the evidence that two faces are one person's, but for their places."""
        turned = min(math.dist(self.angles_deg, other.angles_deg) / TURNED_DEG, 1)
        return float(
            self.detail @ other.detail
            + COLOURS_WEIGHT * (self.colours @ other.colours)
            + STRANDS_WEIGHT * (self.strands @ other.strands)
            + TURN_WEIGHT * turned
        )


def pair_faces(first: Sequence[Signature], second: Sequence[Signature]) -> dict[int, int]:
    """From indices of `first` to those of `second`. A face that is in doubt is left out."""
    if not (first and second):
        return {}
    alike = np.array([[each.likeness(other) for other in second] for each in first])
    details = np.array([[each.detail @ other.detail for other in second] for each in first])
    # The detail can do alone, for a head whose hair is not to be seen.
    is_same = (alike >= SAME_ANYWHERE) | (details >= SAME_DETAIL)
    moves = np.array([[other.centre - each.centre for other in second] for each in first])
    # The faces that are surely the same tell how far the camera has moved.
    is_sure = _is_mutual_best(alike) & is_same
    moves -= np.median(moves[is_sure], axis=0) if is_sure.sum() > 1 else 0
    reach = PLACE_WIDTHS * np.array([[each.width] for each in first])
    is_in_place = np.linalg.norm(moves, axis=2) < reach
    # Among many faces that are left over, some two are bound to look a little alike.
    are_few_left = max(alike.shape) - is_sure.sum() <= FEW_LEFT
    is_same |= (is_in_place | are_few_left) & (alike >= SAME_IF_EXPECTED)
    # Place only breaks a tie, as between twins: people do change places.
    rows, columns = np.nonzero(_is_mutual_best(alike + TIE * is_in_place) & is_same)
    return dict(zip(rows.tolist(), columns.tolist(), strict=True))


def _histogram(logs: Floats, mask: Floats) -> Floats:
    """Of the colours under the mask. It sums to 1, but to less for a mask of a few pixels."""
    weights = mask.ravel() / (mask.sum() + 50)
    opponents = logs.reshape(-1, 3) @ _TO_OPPONENTS
    return np.histogramdd(opponents, *_OPPONENT_BINS, weights=weights)[0]


def _strands(grey: Floats, hair: Floats) -> Floats:
    """The local direction of edges, as a vector of twice their angle, which has no sign."""
    across, down = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    weights = hair / (np.hypot(across, down) + 0.15) ** 2
    doubled = np.dstack([across**2 - down**2, 2 * across * down]) * weights[..., None]
    return np.asarray(cv2.GaussianBlur(doubled, (0, 0), STRANDS_BLUR_PX)[::3, ::3])


def _unit(values: Floats) -> Floats:
    return (values.ravel() / max(float(np.linalg.norm(values)), 1e-6)).astype(np.float32)


def _is_mutual_best(scores: Floats) -> Flags:
    return np.asarray((scores == scores.max(axis=0)) & (scores == scores.max(axis=1)[:, None]))


@cache
def _bundled() -> tuple[DetailMap, Floats]:
    """The map, and (k, counted cells): the orthonormal patterns that many people share."""
    with np.load(BUNDLED_DETAIL) as stored:
        layout = DetailMap(stored["points"], stored["triangles"], stored["counted"])
        return layout, stored["common"].astype(np.float32)
