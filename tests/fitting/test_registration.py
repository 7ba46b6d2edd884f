import numpy as np
import trimesh

from facegraft.fitting.registration import nearest_sites


def test_nearest_places_agree_with_a_search_of_every_triangle():
    chance = np.random.default_rng(0)
    vertices, triangles = chance.normal(size=(30, 3)), chance.permutation(30).reshape(10, 3)
    points = 2 * chance.normal(size=(200, 3))
    found = nearest_sites(points, vertices, triangles).read(vertices)
    for point, place in zip(points, found, strict=True):
        places = trimesh.triangles.closest_point(vertices[triangles], np.tile(point, (10, 1)))
        nearest = places[np.linalg.norm(places - point, axis=1).argmin()]
        assert np.allclose(place, nearest, atol=1e-5)
