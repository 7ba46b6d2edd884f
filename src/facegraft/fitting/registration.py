"""Find a mesh's points on another mesh of the same head."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.kernels import kernel


@dataclass(frozen=True, eq=False)
class Sites:
    """Places on a mesh: the corners of each one's triangle and their weights, both (n, 3)."""

    corners: Indices
    weights: Floats

    def read(self, per_vertex: Floats) -> Floats:
        """(vertices, ...) of that mesh to (n, ...)."""
        mixed = np.einsum("nc,nc...->n...", self.weights, per_vertex[self.corners])
        return np.ascontiguousarray(mixed, np.float32)


def nearest_sites(points: Floats, vertices: Floats, triangles: Indices) -> Sites:
    """The nearest place on the mesh to each of the (n, 3) points."""
    # In order of height, so that a search can keep to a band.
    triangles = triangles[np.argsort(vertices[triangles, 1].mean(axis=1, dtype=np.float64))]
    corners = vertices[triangles].astype(np.float64)
    centres = corners.mean(axis=1)
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    nearest, weights = _nearest(np.array(points, np.float64, order="C"), corners, centres, radii)
    return Sites(triangles[nearest], weights)


@kernel
def _nearest(
    points: Floats, corners: Floats, centres: Floats, radii: Floats
) -> tuple[Indices, Floats]:
    nearest, weights = np.zeros(len(points), np.intp), np.empty((len(points), 3))
    winner, heights, widest = 0, centres[:, 1].copy(), radii.max()
    for row in range(len(points)):
        point = points[row]
        # Neighbours in the list are mostly neighbours in space, which rules out most triangles.
        best, of_b, of_c = _onto_triangle(point, corners[winner])
        for index in range(np.searchsorted(heights, point[1] - best - widest), len(corners)):
            if heights[index] > point[1] + best + widest:
                break
            apart = (point[0] - centres[index, 0]) ** 2 + (point[1] - centres[index, 1]) ** 2
            if apart + (point[2] - centres[index, 2]) ** 2 < (best + radii[index]) ** 2:
                distance, b, c = _onto_triangle(point, corners[index])
                if distance < best:
                    best, of_b, of_c, winner = distance, b, c, index
        nearest[row] = winner
        weights[row, 0], weights[row, 1], weights[row, 2] = 1 - of_b - of_c, of_b, of_c
    return nearest, weights


@kernel
def _onto_triangle(point: Floats, corners: Floats) -> tuple[float, float, float]:
    """The distance, and the weights of the second and third corners at the nearest place."""
    bb = bc = cc = pb = pc = pp = 0.0
    for axis in range(3):
        to_b, to_c = corners[1, axis] - corners[0, axis], corners[2, axis] - corners[0, axis]
        to_point = point[axis] - corners[0, axis]
        bb, bc, cc = bb + to_b * to_b, bc + to_b * to_c, cc + to_c * to_c
        pb, pc, pp = pb + to_point * to_b, pc + to_point * to_c, pp + to_point * to_point
    area = bb * cc - bc * bc + 1e-18
    along = min(max((pc - pb + bb - bc) / (bb + cc - 2 * bc + 1e-18), 0.0), 1.0)
    # The foot on the plane, if it is inside, and the nearest place on each edge.
    candidates = (
        ((pb * cc - pc * bc) / area, (pc * bb - pb * bc) / area),
        (min(max(pb / (bb + 1e-18), 0.0), 1.0), 0.0),
        (0.0, min(max(pc / (cc + 1e-18), 0.0), 1.0)),
        (1 - along, along),
    )
    best, of_b, of_c = pp, 0.0, 0.0
    for b, c in candidates:
        squared = pp - 2 * (b * pb + c * pc) + b * b * bb + 2 * b * c * bc + c * c * cc
        if b >= 0 and c >= 0 and b + c <= 1 + 1e-9 and squared < best:
            best, of_b, of_c = squared, b, c
    return np.sqrt(max(best, 0.0)), of_b, of_c
