import numpy as np
import pytest

from facegraft import AUTO, Picture, analyze, compose, flatten, layer_pictures, sample_paths
from facegraft.compositing.layers import Layer, Layers


def stacked(layers):
    canvas = 0.0
    for layer in layers.values():
        alpha = layer.alpha[..., None] / np.iinfo(layer.alpha.dtype).max
        canvas = canvas + alpha * (layer.pixels - canvas)
    return canvas


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_overlapping_faces_stack_to_the_result(dtype):
    chance, top = np.random.default_rng(0), np.iinfo(dtype).max

    def layer(left):
        pixels = chance.integers(top, size=(20, 20, 3), dtype=dtype)
        return Layer(
            (left, 5, left + 20, 25), pixels, chance.integers(256, size=(20, 20), dtype="u1")
        )

    picture = Picture(chance.integers(top, size=(30, 40, 3), dtype=dtype))
    faces = [Layers(layer(x), layer(x), layer(x).alpha, scale) for x, scale in ((2, 2), (12, 1))]
    error = stacked(layer_pictures(picture, faces)) - flatten(picture, faces).pixels
    assert np.abs(error).max() < 3 * top / 255


def test_the_face_goes_on_under_what_covers_it():
    source, target = sample_paths()
    mask = np.full((600, 512), 255, np.uint8)
    mask[:, :260] = 0
    host = analyze(target, mask=mask)
    face = compose(analyze(source).identity, host.expression, host.scene, method=AUTO)
    layers = layer_pictures(host.picture, [face])
    x, y = host.landmarks.points_px[50, :2].astype(int)
    assert x < 250
    assert layers["face"].alpha[y, x] == layers["hair"].alpha[y, x] == 255
    assert layers["face"].alpha[0, 0] == layers["hair"].alpha[0, 0] == 0
