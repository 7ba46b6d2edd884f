"""Where the landmarks say that the face may be."""

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Pixels
from facegraft.model.landmarks import CHIN, OUTLINE, Landmarks
from facegraft.rendering.rasteriser import rasterise
from facegraft.training.examples import EXAMPLE_SIZE, Example

_BROW_TOP, _RIGHT_TEMPLE, _LEFT_TEMPLE = 10, 389, 162
_JAW = OUTLINE[5:32]
"""From the right temple round the chin to the left one."""
SNAP_REACH, SNAP_STEPS = 0.06, 17
"""How far, in face widths, the jaw may move to meet an edge, and in how many steps."""


def fill(shape: tuple[int, ...], polygon_px: Floats) -> Flags:
    """The pixels inside a polygon of (n, 2+) points."""
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.round(polygon_px[:, :2] * 16).astype(np.int32)], 1, shift=4)
    return mask.view(bool)


def fill_hull(shape: tuple[int, ...], points_px: Floats) -> Flags:
    return fill(shape, cv2.convexHull(points_px[:, :2].astype(np.float32))[:, 0])


def grow(mask: Flags, radius_px: int) -> Flags:
    """Dilate by a disc, or erode where the radius is negative."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(radius_px) + 1,) * 2)
    operation = cv2.MORPH_DILATE if radius_px > 0 else cv2.MORPH_ERODE
    return cv2.morphologyEx(mask.view(np.uint8), operation, disc).view(bool)


def outline_with_forehead(shape: tuple[int, ...], landmarks: Landmarks) -> Flags:
    """The landmarks end at the middle of the forehead: raise them to a usual hairline."""
    points = landmarks.points_px[:, :2]
    up = points[_BROW_TOP] - points[CHIN]
    raised = points[np.roll(OUTLINE, 3)[:7]] + 0.11 * up
    return fill_hull(shape, np.concatenate([points, raised]))


def face_zone(example: Example) -> Flags:
    """Where skin counts as face: within the jaw, and up from the temples, but not on the ears.

    The fitted mesh adds the nose and lips where they stand out past the far cheek.
    """
    pixels, landmarks, head = example.pixels, example.landmarks, example.geometry
    points = landmarks.points_px[:, :2]
    up = points[_BROW_TOP] - points[CHIN]
    across = points[_RIGHT_TEMPLE] - points[_LEFT_TEMPLE]
    jaw = _snap_to_edges(pixels, landmarks)
    crown = [jaw[-1] + 0.2 * up - 0.3 * across, jaw[-1] + up, jaw[0] + up]
    crown.append(jaw[0] + 0.2 * up + 0.3 * across)
    drawn = rasterise(head.vertices_px, head.model.triangles, (EXAMPLE_SIZE, EXAMPLE_SIZE))
    features = fill_hull(pixels.shape, np.delete(points, OUTLINE, axis=0))
    features &= drawn.interpolate(head.model.region("face")) > 0.5
    return fill(pixels.shape, np.concatenate([jaw, crown])) | features


def _snap_to_edges(pixels: Pixels, landmarks: Landmarks) -> Floats:
    """The smooth path of strongest edges near the landmarks' jaw, by dynamic programming."""
    knots = landmarks.points_px[_JAW]
    jaw = cv2.resize(knots, (3, 3 * len(knots)), interpolation=cv2.INTER_CUBIC)
    outward = np.gradient(jaw[:, :2], axis=0)[:, ::-1] * np.array([1, -1], np.float32)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-6
    # On a turned head the landmarks cut the corner of the near jaw.
    corner = 0.3 + 0.7 * np.sin(np.linspace(0, 2 * np.pi, len(jaw))) ** 2
    bulge_px = 0.1 * (jaw[::-1, 2] - jaw[:, 2]).clip(0) * corner + 0.006 * landmarks.width_px
    start = jaw[:, :2] + outward * bulge_px[:, None]

    steps = np.linspace(-1, 1, SNAP_STEPS)
    rays = start[:, None] + outward[:, None] * (steps * SNAP_REACH * landmarks.width_px)[:, None]
    x, y = cv2.split(rays.astype(np.float32))
    colours = cv2.remap(pixels, x, y, cv2.INTER_LINEAR)
    edges = np.linalg.norm(np.gradient(np.log(colours + 25.0), axis=1), axis=2)
    gains = np.minimum(edges / 0.15, 1.5) - 0.8 * steps**2
    bends = 7 * (steps[:, None] - steps) ** 2 + 1.0 * np.abs(steps[:, None] - steps)
    totals = [gains[0]]
    for gain in gains[1:]:
        totals.append(gain + (totals[-1] - bends).max(axis=1))
    path = [int(totals[-1].argmax())]
    for total in totals[-2::-1]:
        path.append(int((total - bends[path[-1]]).argmax()))
    return np.asarray(rays[np.arange(len(rays)), path[::-1]])
