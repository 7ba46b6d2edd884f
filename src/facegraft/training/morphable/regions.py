"""Named parts of the surface, as weights on the vertices of the mean head."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from facegraft.arrays import Floats, Indices
from facegraft.training.morphable.topology import Topology, edges_of


def name_regions(vertices_mm: Floats, topology: Topology) -> dict[str, Floats]:
    x, y, z = np.abs(vertices_mm[:, 0]), vertices_mm[:, 1], vertices_mm[:, 2]

    def distance_mm(start: Indices) -> Floats:
        edges = np.unique(edges_of(topology.skin), axis=0)
        lengths = np.linalg.norm(np.subtract(*vertices_mm[edges.T]), axis=1)
        graph = sparse.csr_array((lengths, edges.T), shape=(len(x),) * 2)
        distances = dijkstra(graph, directed=False, indices=topology.welded[start], min_only=True)
        return np.asarray(distances[topology.welded])

    ear = (
        _ramp(x - 0.12 * (50 - y), 57, 60)
        * _ramp(z, 55, 61)
        * _ramp(np.hypot((y - 22) / 33, (z - 74) / 24), 1.15, 0.95)
    )
    # The underside of the jaw, from the chin up to the earlobe.
    below_jaw_mm = y - np.interp(z, [-10, 10, 35, 55, 70], [112, 108, 97, 72, 45])
    neck = _ramp(below_jaw_mm, -2, 8) * _ramp(z, 0, 12)
    crown = _ramp(np.hypot(np.minimum(y, 0) / 92, np.maximum(z + 10, 0) / 72), 1.0, 0.82)
    edges = set(map(tuple, edges_of(topology.welded[topology.triangles]).tolist()))
    border = np.array([a for a, b in edges if (b, a) not in edges])
    inside = _ramp(distance_mm(border), 2, 22)
    eyeballs = np.zeros(len(x))
    eyeballs[topology.eye_rims] = 1
    from_lids_mm = distance_mm(topology.eye_rims.ravel())
    from_lips_mm = distance_mm(np.concatenate(topology.lip_rims))
    return {
        "face": crown * _ramp(below_jaw_mm, 14, 4) * (1 - ear),
        "head": np.maximum(inside, ear),
        "ears": ear,
        "neck": neck,
        "upper forehead": _ramp(y, -36, -60),
        "rim": np.maximum(_ramp(np.hypot(x / 80, (y - 30) / 105), 0.85, 1), _ramp(z, 30, 50)),
        "fringe": _ramp(y, -24, -34),
        "eyes": _ramp(np.hypot((x - 32) / 32, (y + 1) / 23), 1.0, 0.7) * (z < 25),
        "eyeballs": eyeballs,
        "lids": _ramp(from_lids_mm, 7, 2.5),
        "lips": _ramp(from_lips_mm, 12, 8),
        "mouth": _ramp(from_lips_mm, 3.5, 1.2),
    }


def _ramp(values: Floats, zero: float, one: float) -> Floats:
    share = np.clip((values - zero) / (one - zero), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))
