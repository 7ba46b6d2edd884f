"""Cut the front of the head out of MakeHuman's body, and close its eyes and mouth."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from facegraft.arrays import Floats, Indices

# One edge of the loop on the margin of the right lids, and of the loop where the lips meet.
LID_EDGE = (13372, 13373)
LIP_EDGE = (7225, 11964)
TOP_MM, BOTTOM_MM, BACK_MM = -100.0, 140.0, 104.0


@dataclass(frozen=True, eq=False)
class Topology:
    body_vertices: Indices
    """Which of the body's vertices each of ours is. The eye membranes repeat those of the lids."""
    skin: Indices
    """Triangles."""
    membranes: Indices
    mirror: Indices
    welded: Indices
    """For each vertex, the vertex of the skin that is in the same place."""
    eye_rims: Indices
    lip_rims: tuple[Indices, Indices]
    """Upper and lower, left to right."""

    @property
    def triangles(self) -> Indices:
        return np.concatenate([self.skin, self.membranes]).astype(np.int32)


def cut_head(body_mm: Floats, quads: Indices) -> Topology:
    used = np.unique(quads)
    twin = used[KDTree(body_mm[used]).query(body_mm * [-1, 1, 1])[1]]
    lid_loop = _edge_loop(quads, *LID_EDGE)
    opposite = np.roll(lid_loop, len(lid_loop) // 2)
    corner = np.argmax(body_mm[opposite, 0] - body_mm[lid_loop, 0])
    right_lids = np.array(_rims(lid_loop, lid_loop[corner], opposite[corner], body_mm))
    lids = np.array([twin[right_lids[:, ::-1]], right_lids])
    lip_loop = _edge_loop(quads, *LIP_EDGE)
    mouth_corner = lip_loop[np.argmin(body_mm[lip_loop, 0])]
    lips = _rims(lip_loop, mouth_corner, twin[mouth_corner], body_mm)

    quads = _outside(quads, np.concatenate([lids.ravel(), lip_loop]))
    _, y, z = body_mm[quads].mean(axis=1).T
    above = np.hypot(y / TOP_MM, np.maximum(z, 0) / BACK_MM) > 1
    quads = quads[np.where(y < 0, ~above, (y < BOTTOM_MM) & (z < BACK_MM))]
    right = quads[body_mm[quads, 0].mean(axis=1) > 0]
    half = np.concatenate([right[:, [0, 1, 2]], right[:, [0, 2, 3]]])
    skin = np.concatenate([half, twin[half][:, ::-1]])

    kept, rim_vertices = np.unique(skin), np.unique(lids)
    body_vertices = np.concatenate([kept, rim_vertices])
    eye_rims = len(kept) + np.searchsorted(rim_vertices, lids)
    upper_lip, lower_lip = (np.searchsorted(kept, lip) for lip in lips)
    mirror = np.concatenate(
        [
            np.searchsorted(kept, twin[kept]),
            len(kept) + np.searchsorted(rim_vertices, twin[rim_vertices]),
        ]
    )
    round_corner = np.concatenate(
        [upper_lip[len(upper_lip) // 2 :], lower_lip[::-1][1 : len(lower_lip) // 2 + 1]]
    )
    half_mouth = np.array([round_corner, round_corner[::-1]])[:, : (len(round_corner) + 1) // 2]
    right_half = np.concatenate([_strip(eye_rims[1]), _strip(half_mouth)])
    return Topology(
        body_vertices=body_vertices,
        skin=np.searchsorted(kept, skin),
        membranes=np.concatenate([right_half, mirror[right_half][:, ::-1]]),
        mirror=mirror,
        welded=np.searchsorted(kept, body_vertices),
        eye_rims=eye_rims,
        lip_rims=(upper_lip, lower_lip),
    )


def edges_of(polygons: Indices) -> Indices:
    """Directed, (n, 2)."""
    return np.stack([polygons, np.roll(polygons, -1, axis=1)], axis=-1).reshape(-1, 2)


def _edge_loop(quads: Indices, first: int, second: int) -> Indices:
    neighbours, beside = defaultdict(set), defaultdict(set)
    for (a, b), quad in zip(edges_of(quads).tolist(), np.repeat(quads, 4, axis=0), strict=True):
        neighbours[a].add(b)
        beside[frozenset((a, b))].update(quad.tolist())
    loop = [first, second]
    while loop[-1] != first:
        (straight_on,) = neighbours[loop[-1]] - beside[frozenset(loop[-2:])]
        loop.append(straight_on)
    return np.array(loop[:-1])


def _rims(loop: Indices, left: int, right: int, body_mm: Floats) -> list[Indices]:
    """Split a loop at its corners into the upper and the lower half, both left to right."""
    ring = np.roll(loop, -loop.tolist().index(left))
    end = ring.tolist().index(right)
    halves = [ring[: end + 1], np.append(ring[end:], left)[::-1]]
    return sorted(halves, key=lambda half: float(body_mm[half, 1].mean()))


def _outside(quads: Indices, rims: Indices) -> Indices:
    """Drop the sockets and the mouth's cavity, which the rims cut off from the skin."""
    edges = edges_of(quads)
    edges = edges[~np.isin(edges, rims).any(axis=1)]
    graph = sparse.coo_array((np.ones(len(edges)), edges.T), shape=(quads.max() + 1,) * 2)
    piece = connected_components(graph, directed=False)[1]
    return np.asarray(quads[(piece[quads] == np.bincount(piece).argmax()).any(axis=1)])


def _strip(rims: Indices) -> Indices:
    upper, lower = rims
    corners = [(upper[:-1], lower[:-1], lower[1:]), (upper[:-1], lower[1:], upper[1:])]
    triangles = np.concatenate([np.column_stack(corner) for corner in corners])
    return triangles[[len(set(triangle)) == 3 for triangle in triangles.tolist()]]
