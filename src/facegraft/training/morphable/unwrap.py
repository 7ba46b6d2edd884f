"""Flatten the head into one symmetric piece of texture, with little stretch and no fold.

Floater's mean value map onto a convex outline, reweighted by stretch (Yoshizawa et al. 2004).
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from facegraft.arrays import Floats, Indices
from facegraft.training.morphable.topology import Topology, edges_of

ROUNDS = 12
MARGIN = 0.01


def unwrap(vertices_mm: Floats, topology: Topology, importance: Floats) -> Floats:
    """(vertices, 2). `importance` is how many texels each vertex deserves for its area."""
    triangles = topology.welded[topology.triangles]
    count = int(triangles.max()) + 1
    weights = mean_value_weights(vertices_mm[:count], triangles)
    border = _border(triangles)
    outline = _outline(vertices_mm[border])
    wanted = _area_around(vertices_mm, triangles) * importance[:count]
    uv = _flatten(weights, border, outline)
    for _ in range(ROUNDS):
        flat = np.column_stack([uv, np.zeros(count)])
        squeeze = wanted / _area_around(flat, triangles)
        weights = weights @ sparse.diags_array((squeeze / np.median(squeeze)) ** -0.35)
        uv = _flatten(weights, border, outline)
    uv = uv[topology.welded]
    return np.asarray((uv + uv[topology.mirror] * [-1, 1]) / 4 * (1 - 2 * MARGIN) + 0.5, np.float32)


def mean_value_weights(vertices: Floats, triangles: Indices) -> sparse.csr_array:
    rows, columns, values = [], [], []
    for turn in range(3):
        a, b, c = np.roll(triangles, turn, axis=1).T
        to_b, to_c = vertices[b] - vertices[a], vertices[c] - vertices[a]
        lengths = np.linalg.norm([to_b, to_c], axis=2)
        angle = np.arccos(np.clip((to_b * to_c).sum(axis=1) / lengths.prod(axis=0), -0.999, 1))
        rows += [a, a]
        columns += [b, c]
        values += list(np.tan(angle / 2) / lengths)
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    return sparse.csr_array(entries, shape=(len(vertices),) * 2)


def _area_around(vertices: Floats, triangles: Indices) -> Floats:
    a, b, c = vertices[triangles.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    return np.bincount(triangles.ravel(), np.repeat(areas, 3))


def _border(triangles: Indices) -> Indices:
    edges = set(map(tuple, edges_of(triangles).tolist()))
    following = {a: b for a, b in edges if (b, a) not in edges}
    border = [min(following)]
    while following[border[-1]] != border[0]:
        border.append(following[border[-1]])
    return np.array(border)


def _outline(border_mm: Floats) -> Floats:
    """A rounded square from -1 to 1, spaced as the border is, with the crown on top."""
    steps = np.linalg.norm(border_mm - np.roll(border_mm, 1, axis=0), axis=1)
    crown = np.argmin(border_mm[:, 1] + 1e3 * np.abs(border_mm[:, 0]))
    angle = np.cumsum(steps) / steps.sum() * 2 * np.pi
    angle = (angle - angle[crown]) * np.sign(border_mm[(crown + 1) % len(steps), 0])
    circle = np.column_stack([np.sin(angle), -np.cos(angle)])
    return np.asarray(circle / np.linalg.norm(circle, ord=4, axis=1, keepdims=True))


def _flatten(weights: sparse.csr_array, border: Indices, outline: Floats) -> Floats:
    inner = np.ones(weights.shape[0])
    inner[border] = 0
    averaging = sparse.diags_array(inner / weights.sum(axis=1)) @ weights
    fixed = np.zeros((len(inner), 2))
    fixed[border] = outline
    return np.asarray(spsolve((sparse.eye_array(len(inner)) - averaging).tocsc(), fixed))
