from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh

from facegraft.errors import InputError
from facegraft.training import labels
from facegraft.training.occluders import solids, sprites
from facegraft.training.occluders.meshes import load_mesh
from facegraft.training.segmenter import makeover
from facegraft.training.segmenter.augmentation import Augmenter
from facegraft.training.segmenter.refinement import refine_coarse
from facegraft.training.segmenter.wardrobe import Occluders

BARE = Occluders(objects=False, solids=False)


def at(example, landmark, down=0):
    x, y = np.rint(example.landmarks.points_px[landmark, :2]).astype(int)
    return example.allowed[y + down, x]


def ball(tmp_path, centre, radius=15):
    trimesh.creation.icosphere(2, radius).apply_translation(centre).export(tmp_path / "ball.obj")
    return load_mesh(tmp_path / "ball.obj")


def test_labels_stay_on_their_pixels(example):
    white = np.dstack([255 * (example.allowed == labels.FACE)] * 3).astype(np.uint8)
    inputs, allowed = Augmenter([replace(example, pixels=white)], BARE, seed=0).batch(24, 128)
    agreement = []
    for stacked, bits in zip(inputs, allowed, strict=True):
        green = cv2.resize(stacked[..., 1], bits.shape, interpolation=cv2.INTER_AREA)
        face = bits == labels.FACE
        bright = green > (np.median(green[face]) + np.median(green[~face])) / 2
        agreement.append((bright & face).sum() / (bright | face).sum())
    assert np.median(agreement) > 0.97


def test_a_seed_repeats_its_batches(example):
    first, again, other = (Augmenter([example], Occluders(), s).batch(12, 64)[0] for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("occluders", "new_labels"),
    [
        (BARE, set()),
        (replace(BARE, hands=[np.full((40, 30, 4), 255, np.uint8)]), {labels.OTHER}),
        (replace(BARE, objects=True), {labels.OTHER, labels.HAIR}),
        (replace(BARE, solids=True), {labels.OTHER, labels.SPECTACLES, labels.LENS}),
    ],
)
def test_each_kind_of_occluder_brings_its_labels(example, occluders, new_labels):
    augmenter, seen = Augmenter([example], occluders, seed=0), set()
    for _ in range(4):
        seen |= set(np.unique(augmenter.batch(100, 128)[1]))
    assert seen - {labels.ANYTHING, *np.unique(example.allowed)} == new_labels


def test_spectacles_sit_over_the_eyes(example):
    for seed in range(6):
        solids.wear_spectacles(np.random.default_rng(seed), wearer := example.copy())
        assert {at(wearer, 468), at(wearer, 473)} <= {labels.LENS, labels.SPECTACLES}
        assert at(wearer, 13) == labels.FACE
        assert (wearer.pixels != example.pixels).any()


@pytest.mark.parametrize("change", [makeover.make_up, makeover.blemish, makeover.grow_beard])
def test_a_makeover_changes_the_face_and_leaves_it_face(example, change):
    face = example.allowed == labels.FACE
    for seed in range(4):
        change(np.random.default_rng(seed), changed := example.copy())
        assert (changed.pixels[face] != example.pixels[face]).any()
        assert (changed.allowed[face] == labels.FACE).all()
        assert (changed.pixels[:20] == example.pixels[:20]).all()


def test_the_head_hides_a_mesh_behind_it_and_not_one_before_it(example, tmp_path):
    rng = np.random.default_rng(0)
    before, behind = (
        solids.solid_layer(rng, ball(tmp_path, (0, -65, z)), example, [example])[..., 3]
        for z in (50, -60)
    )
    x, y = example.landmarks.points_px[13, :2].astype(int)
    assert before[y, x] == 255
    assert not behind.any()


def test_a_mesh_in_metres_is_refused(tmp_path):
    with pytest.raises(InputError, match="millimetres"):
        ball(tmp_path, (0, 0, 0), radius=0.05)


def test_a_hand_is_tinted_to_the_skin():
    hand = np.zeros((20, 20, 4), np.uint8)
    hand[5:15] = 200, 150, 130, 255
    pixels, allowed = np.zeros((20, 20, 3), np.uint8), np.zeros((10, 10), np.uint8)
    gains = sprites.tint_toward(hand, np.array([90, 60, 40]), 1)
    sprites.paste(pixels, allowed, hand, gains, labels.OTHER)
    np.testing.assert_allclose(pixels[10, 10], (90, 60, 40), atol=1)
    assert allowed[:, 0].tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 0, 0]


def test_refining_divides_skin_at_the_jaw_and_gives_a_beard_to_the_face(example):
    coarse = np.full_like(example.allowed, labels.SKIN)
    coarse[:50] = labels.HAIR
    x, y = example.landmarks.points_px[199, :2].astype(int)
    coarse[y - 8 : y + 6, x - 14 : x + 14] = labels.HAIR
    refined = refine_coarse(replace(example, allowed=coarse))
    assert at(refined, 1) == at(refined, 199) == labels.FACE
    assert at(refined, 152, down=18) == labels.SKIN
    assert refined.allowed[20, 112] == labels.HAIR
