"""Normals of a mesh, and which of its vertices a camera sees."""

import numpy as np

from facegraft.arrays import Flags, Floats, Indices
from facegraft.kernels import kernel
from facegraft.rendering.rasteriser import rasterise

DEPTH_MAP_PX = 160
# More than a pixel of the depth map slopes on a surface that is seen at all well.
DEPTH_SLACK_MM = 5.0


def vertex_normals(vertices: Floats, triangles: Indices) -> Floats:
    """Unit normals, weighted by area, pointing out of the head. (vertices, 3)."""
    return _normals(np.ascontiguousarray(vertices, np.float32), triangles)


def unhidden(points: Floats, triangles: Indices) -> Flags:
    """Whether each vertex is on the nearest surface. `points` is x, y and depth in mm."""
    low = points[:, :2].min(axis=0)
    scale = (DEPTH_MAP_PX - 1) / float((points[:, :2] - low).max())
    small = np.column_stack([(points[:, :2] - low) * scale, points[:, 2]])
    depth = rasterise(small, triangles, (DEPTH_MAP_PX, DEPTH_MAP_PX)).depth
    x, y = np.rint(small[:, :2]).astype(np.intp).T
    return np.asarray(points[:, 2] < depth[y, x] + DEPTH_SLACK_MM)


def smooth_over_mesh(values: Floats, triangles: Indices, *, rounds: int) -> Floats:
    """Average each vertex's value with its neighbours', `rounds` times."""
    columns = np.array(values, np.float32).reshape(len(values), -1)
    return _smooth(columns, triangles, rounds).reshape(values.shape)


@kernel
def _normals(vertices: Floats, triangles: Indices) -> Floats:
    normals = np.zeros_like(vertices)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            part = (vertices[b, u] - vertices[a, u]) * (vertices[c, v] - vertices[a, v])
            part -= (vertices[b, v] - vertices[a, v]) * (vertices[c, u] - vertices[a, u])
            normals[a, axis] += part
            normals[b, axis] += part
            normals[c, axis] += part
    for vertex in range(len(normals)):
        squared = normals[vertex, 0] ** 2 + normals[vertex, 1] ** 2 + normals[vertex, 2] ** 2
        for axis in range(3):
            normals[vertex, axis] /= np.sqrt(squared) + 1e-12
    return normals


@kernel
def _smooth(values: Floats, triangles: Indices, rounds: int) -> Floats:
    for _ in range(rounds):
        total = np.zeros_like(values)
        count = np.zeros(len(values), np.float32)
        for index in range(len(triangles)):
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            for vertex in (a, b, c):
                count[vertex] += 3
                for k in range(values.shape[1]):
                    total[vertex, k] += values[a, k] + values[b, k] + values[c, k]
        for vertex in range(len(values)):
            if count[vertex]:
                for k in range(values.shape[1]):
                    values[vertex, k] = total[vertex, k] / count[vertex]
    return values
