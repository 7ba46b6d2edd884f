"""Where on the mesh each of the network's landmarks lies, and how landmarks move the mesh."""

import cv2
import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.errors import ModelError
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, RIGHT_EYE
from facegraft.model.landmarks import SURFACE_POINT_COUNT as COUNT
from facegraft.perception.faces import find_main_face
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import vertex_normals
from facegraft.training.morphable.topology import Topology
from facegraft.training.morphable.unwrap import mean_value_weights

PX_PER_MM = 2.0
SIZE_PX = 640
PINS_PER_VERTEX = 16
# Rims must meet their landmarks; elsewhere a smooth surface matters more.
RIM_PULL, SKIN_PULL = 30.0, 0.3
ON_RIMS = np.unique(np.concatenate([LEFT_EYE, RIGHT_EYE, INNER_LIPS], axis=None))


def seen_landmarks(vertices_mm: Floats, topology: Topology) -> Floats:
    """The network's points on a frontal render. (468, 3) in mm."""
    points = vertices_mm * PX_PER_MM + [(SIZE_PX - 1) / 2, SIZE_PX * 0.4, 0]
    fragments = rasterise(points, topology.triangles, (SIZE_PX, SIZE_PX))
    normals = vertex_normals(vertices_mm, topology.triangles)
    colours = _paint(fragments.interpolate(vertices_mm), vertices_mm, topology)
    colours *= (
        0.35 + 0.65 * np.maximum(fragments.interpolate(normals) @ [0, -0.3, -0.95], 0)[..., None]
    )
    picture: Pixels = cv2.GaussianBlur(colours.astype(np.uint8), (0, 0), 1.0)
    landmarks = find_main_face(picture)
    if landmarks is None:
        raise ModelError("the landmark network finds no face on the rendered mean head")
    seen = landmarks.points_px[:COUNT].astype(np.float64)
    x, y = np.rint(seen[:, :2]).astype(int).T
    front = fragments.interpolate(normals)[y, x, 2] < -0.6
    surface = fragments.depth[y, x]
    seen[:, 2] += np.median((surface - seen[:, 2])[front])
    seen[front, 2] = surface[front]
    return np.asarray((seen - [(SIZE_PX - 1) / 2, SIZE_PX * 0.4, 0]) / PX_PER_MM)


def landmark_twins(landmarks_mm: Floats) -> Indices:
    """Each landmark's twin across the midline, from a nearly symmetric face with open lips."""
    distances = np.linalg.norm(landmarks_mm[:, None] - landmarks_mm * [-1, 1, 1], axis=2)
    return np.asarray(linear_sum_assignment(distances**2)[1])


def place_landmarks(
    landmarks_mm: Floats, vertices_mm: Floats, topology: Topology, allowed: Floats
) -> tuple[Indices, Floats]:
    """The nearest site on the skin for each landmark: its triangle's vertices, and their weights.

    Lids and inner lips go onto their own rims, since the nearest site may be across the gap.
    """
    corners, weights = np.zeros((COUNT, 3), np.int32), np.zeros((COUNT, 3), np.float32)
    rims = [*topology.welded[topology.eye_rims].reshape(4, -1), *topology.lip_rims]
    for points, rim in zip([*LEFT_EYE, *RIGHT_EYE, *INNER_LIPS], rims, strict=True):
        shares = _share(landmarks_mm[points]), _share(vertices_mm[rim])
        along = np.interp(*shares, np.arange(len(rim)))
        before = np.minimum(along.astype(int), len(rim) - 2)
        corners[points] = rim[np.column_stack([before, before + 1, before])]
        weights[points, :2] = np.column_stack([1 - along + before, along - before])

    # A rim's neighbours move with it, so that they keep their order.
    moves = np.einsum("nk,nkd->nd", weights, vertices_mm[corners])[ON_RIMS] - landmarks_mm[ON_RIMS]
    distances = np.linalg.norm(landmarks_mm[:, None] - landmarks_mm[ON_RIMS], axis=2)
    nearness = 1 / (distances + 0.1) ** 3
    fade = np.exp(-((distances.min(axis=1, keepdims=True) / 12) ** 2))
    moved_mm = landmarks_mm + fade * (nearness @ moves) / nearness.sum(axis=1, keepdims=True)

    steps = np.array([(i, j, 8 - i - j) for i in range(9) for j in range(9 - i)]) / 8
    skin = topology.skin[allowed[topology.skin].all(axis=1)]
    others = np.setdiff1d(np.arange(COUNT), ON_RIMS)
    nearest = KDTree((steps @ vertices_mm[skin]).reshape(-1, 3)).query(moved_mm[others])[1]
    corners[others], weights[others] = skin[nearest // len(steps)], steps[nearest % len(steps)]
    return corners, weights


def pin_field(
    vertices_mm: Floats, topology: Topology, corners: Indices, weights: Floats
) -> tuple[Indices, Floats]:
    """The smoothest field over the skin through the landmarks' moves, as sparse weights."""
    count = int(topology.skin.max()) + 1
    links = mean_value_weights(vertices_mm[:count], topology.skin)
    links = (links + links.T) / 2
    laplacian = sparse.eye_array(count) - sparse.diags_array(1 / links.sum(axis=1)) @ links
    stretching = sparse.diags_array(links.sum(axis=1)) - links
    sites = sparse.csr_array(
        (weights.ravel(), (np.repeat(np.arange(COUNT), 3), corners.ravel())), shape=(COUNT, count)
    )
    pull = np.full(COUNT, SKIN_PULL)
    pull[ON_RIMS] = RIM_PULL
    pulled = sites.T @ sparse.diags_array(pull)
    system = laplacian.T @ laplacian + 0.05 * stretching + pulled @ sites
    field = splu(system.tocsc()).solve(pulled.toarray())[topology.welded]
    strongest = np.argsort(-np.abs(field), axis=1)[:, :PINS_PER_VERTEX]
    kept = np.take_along_axis(field, strongest, axis=1)
    return strongest.astype(np.int16), (kept / kept.sum(axis=1, keepdims=True)).astype(np.float32)


def _share(line_mm: Floats) -> Floats:
    lengths = np.cumsum(
        np.linalg.norm(np.diff(line_mm[:, :2], axis=0, prepend=line_mm[:1, :2]), axis=1)
    )
    return np.asarray(lengths / lengths[-1])


def _paint(position_mm: Floats, vertices_mm: Floats, topology: Topology) -> Floats:
    """Just enough brows, eyes and lips for the network to know a face."""
    x, y = np.abs(position_mm[..., 0]), position_mm[..., 1]
    colours = np.full(position_mm.shape, (215.0, 165.0, 140.0))
    upper, lower = vertices_mm[topology.eye_rims[1]]
    top, bottom = (np.interp(x, lid[:, 0], lid[:, 1]) for lid in (upper, lower))
    between = (x > upper[0, 0]) & (x < upper[-1, 0])
    eye = between & (y > top) & (y < bottom)
    colours[between & (y > top - 1.2) & (y < bottom)] = 50, 35, 30
    colours[eye] = 225, 220, 215
    colours[eye & (np.hypot(x - upper[:, 0].mean(), y + 0.5) < 5.8)] = 60, 40, 30
    colours[(np.abs(y + 20 - ((x - 35) / 11) ** 2) < 3) & (x > 11) & (x < 54)] = 80, 55, 45
    upper, lower = (vertices_mm[rim] for rim in topology.lip_rims)
    top, bottom = (np.interp(x, lip[:, 0], lip[:, 1]) for lip in (upper, lower))
    thickness = np.sqrt(np.maximum(1 - (x / (upper[-1, 0] + 1)) ** 2, 0))
    colours[(y > top - 7.5 * thickness) & (y < bottom + 9.5 * thickness) & (thickness > 0)] = (
        190,
        110,
        105,
    )
    colours[(y > top - 0.3) & (y < bottom + 0.3) & (x < upper[-1, 0])] = 60, 30, 30
    return colours
