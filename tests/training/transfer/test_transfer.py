import cv2
import numpy as np
import onnxruntime
import pytest
import torch

from facegraft import analyze, sample_paths
from facegraft.model.morphable import default_model
from facegraft.model.person import shape_regressor
from facegraft.training.trainer import Schedule
from facegraft.training.transfer.album import Album
from facegraft.training.transfer.examples import example_of, map_constants
from facegraft.training.transfer.network import TransferNetwork
from facegraft.training.transfer.photos import held_out_sitters, training_photos
from facegraft.training.transfer.pyramid import Pyramid
from facegraft.training.transfer.recipe import build_network
from facegraft.training.transfer.usual import learn_usual_face


class Teacher(torch.nn.Module):
    """Takes a face's coarse pixels for its embedding."""

    mean = torch.zeros(1)

    def forward(self, crops):
        return torch.nn.functional.adaptive_avg_pool2d(crops[:, 1] / 255, (16, 8)).flatten(1)


@pytest.fixture(scope="module")
def arrays():
    """Two people, each also in a mirror."""
    faces = [analyze(path) for path in sample_paths()]
    faces += [analyze(cv2.flip(face.picture.pixels, 1)) for face in faces]
    examples = [example_of(face) for face in faces]
    stacked = {name: np.array([each[name] for each in examples]) for name in examples[0]}
    stacked |= map_constants(default_model(), shape_regressor()) | {
        "traits": np.array([face.identity.traits for face in faces]),
        "attitude": np.array([face.identity.texture.attitude for face in faces]),
        "embedding": Teacher()(torch.tensor(stacked["crop"]).permute(0, 3, 1, 2)).numpy(),
        "person": np.array([0, 1, 0, 1]),
        "sitting": np.array([0, -1, 0, -1]),
    }
    return stacked | {"usual": np.zeros((3, 128, 112)), "by_smile": np.zeros((3, 128, 112))}


def bands_of(pyramid, colours, seen):
    down = pyramid.down[0]
    return pyramid(colours[:, :1], seen, down(colours * seen), down(seen))[0]


def test_what_is_not_seen_is_in_no_band():
    torch.manual_seed(0)
    pyramid, colours, seen = Pyramid((64, 64)), torch.randn(1, 3, 64, 64), torch.ones(1, 1, 64, 64)
    seen[..., 10:30, 20:50] = 0
    covered = colours + 5 * (1 - seen)
    for plain, other in zip(
        bands_of(pyramid, colours, seen), bands_of(pyramid, covered, seen), strict=True
    ):
        assert torch.allclose(plain, other, atol=1e-5)
    assert all(band.abs().max() < 1e-4 for band in bands_of(pyramid, 0 * colours + 3, seen))


def first_pair(album):
    """What the network is given for the first two photos."""
    maps = torch.cat(album.maps(torch.tensor([0, 1])), dim=1)
    settings = {"effort": torch.ones(1), "hiding": torch.zeros(1)}
    return {"maps": maps, "attitudes": album.arrays["attitude"][:2]} | settings


def test_exposure_and_white_balance_change_nothing(arrays):
    album = Album(arrays, Teacher())
    network, given = TransferNetwork(album.arrays).eval(), first_pair(album)
    plain = network(**given).change
    given["maps"][0] += torch.tensor([0.5, 0.3, -0.2, 0])[:, None, None]
    assert plain.abs().mean() > 0.01
    assert (plain - network(**given).change).abs().max() < 0.02


def test_the_usual_face_learns_a_smile_apart_from_who_smiles(arrays):
    count, smiles = 40, np.tile([0.0, 1.0], 20)
    maps = np.repeat(arrays["map"][:2], 20, axis=0)
    maps[smiles > 0, 70:80, 20:30] //= 2
    attitudes = np.random.default_rng(0).normal(0, 0.1, (count, 6))
    attitudes[:, 3] = smiles + np.repeat([0, 2], 20)
    learnt = learn_usual_face(
        {
            "map": maps,
            "seen": np.full((count, 128, 112), 255),
            "attitude": attitudes,
            "skin": arrays["skin"],
        }
        | {"person": np.repeat([0, 1], 20), "sitting": np.zeros(count)}
    )["by_smile"][1]
    assert learnt[70:80, 20:30].mean() == pytest.approx(-0.3, abs=0.06)
    assert np.abs(learnt[20:60]).max() < 0.03


def test_the_recipe_writes_a_network_that_has_learnt(arrays, tmp_path):
    build_network(arrays, Teacher(), Schedule(4, 4), tmp_path / "transfer.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["transfer.onnx"]
    album = Album(arrays, Teacher())
    given = first_pair(album)
    session = onnxruntime.InferenceSession(tmp_path / "transfer.onnx")
    change, _ = session.run(None, {name: each.numpy() for name, each in given.items()})
    # Before any training, the gates depend on nothing, and so not on the seed either.
    at_first = TransferNetwork(album.arrays).eval()(**given).change.detach().numpy()
    assert np.abs(change - at_first).max() > 1e-3
    assert np.corrcoef(change.ravel(), at_first.ravel())[0, 1] > 0.9


def test_nobody_who_is_measured_is_trained_on(shared):
    data = shared / "data"
    people = {photo.person for photo in training_photos(data)}
    tested = {path.stem.rpartition("_")[0] for path in data.glob("lfw/**/*.jpg")}
    tested |= {f"london {name[:3]}" for name in held_out_sitters(data)}
    assert len(tested) > 1000 < len(people)
    assert not people & tested


def test_a_forehead_that_is_half_hidden_is_not_exchanged(arrays):
    album = Album(arrays, Teacher())
    network, given = TransferNetwork(album.arrays).eval(), first_pair(album)
    given["maps"][:, 3] = 1
    clear = network(**given).gates[0, :, 12:18, 62:74]
    given["maps"][0, 3, :32, :56] = 0
    assert clear.max() > 0.1 > 5 * network(**given).gates[0, :, 12:18, 62:74].max()
