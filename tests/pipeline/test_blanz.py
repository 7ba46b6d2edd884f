from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from facegraft.jobs.swap.photo import swap, swap_layers
from facegraft.media.picture import Picture
from facegraft.media.samples import sample_paths
from facegraft.method import BLANZ
from facegraft.model.mask import Mask, within
from facegraft.model.pose import rotation_from_angles
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import analyze
from facegraft.transfer.head import joined, surface_opacity
from facegraft.transfer.relighting import new_tone
from tests.rendered import random_face, render, silhouette_of

BACKGROUND = np.array([70, 90, 110])


@cache
def sitter(jaw=0.0, yaw_deg=0, tone=1.0):
    """A rendered head of known geometry. A positive `jaw` widens the lower face."""
    _, geometry, phong = random_face(0)
    model = geometry.model
    x, y, _ = model.mean_mm.T
    wider = model.shape_basis[..., 0] @ (
        np.sign(x) * (abs(x) > 35) * (y > 65) * model.region("face")
    )
    shape = (jaw * wider / np.linalg.norm(wider)).astype(np.float32)
    pose = replace(geometry.pose, rotation=rotation_from_angles(yaw_deg, 0))
    geometry = replace(geometry, shape=shape, pose=pose)
    pixels = render(geometry, replace(phong, azimuth_rad=0.3), np.random.default_rng(0)).pixels
    segmentation = silhouette_of(geometry)
    head = segmentation.probabilities[..., [Part.OTHER]] == 0
    picture = Picture(np.where(head, pixels * tone, pixels).astype(np.uint8))
    return analyze(picture, geometry=geometry, segmentation=segmentation, method=BLANZ)


def covered(geometry):
    return silhouette_of(geometry).probabilities[..., Part.OTHER] == 0


def shrunk(area, side):
    return cv2.erode(area.astype(np.uint8), np.ones((side, side), np.uint8)) > 0


def from_background(picture):
    return np.abs(picture.pixels - BACKGROUND).max(axis=2)


def test_a_narrower_face_leaves_background_and_no_second_outline():
    source, target = sitter(-3.0), sitter(3.0)
    new = joined(replace(target.geometry, shape=source.geometry.shape), target.geometry)
    bare = shrunk(covered(target.geometry) & ~covered(new), 3)
    assert bare.sum() > 50
    assert np.median(from_background(target.picture)[bare]) > 30
    assert np.percentile(from_background(swap(source, target, method=BLANZ))[bare], 75) < 12


def test_a_wider_face_covers_the_background():
    source, target = sitter(3.0), sitter(-3.0)
    new = joined(replace(target.geometry, shape=source.geometry.shape), target.geometry)
    gained = shrunk(covered(new) & ~covered(target.geometry), 3)
    assert gained.sum() > 50
    assert np.median(from_background(swap(source, target, method=BLANZ))[gained]) > 30


def test_a_photo_swapped_onto_itself_comes_back():
    face = analyze(sample_paths()[0], method=BLANZ)
    change = np.abs(swap(face, face, method=BLANZ).pixels.astype(int) - face.picture.pixels)
    left, top, right, bottom = map(int, face.landmarks.bounds_px)
    assert change[top:bottom, left:right].mean() < 3
    assert not change[bottom + 60 :].any()


def test_the_contour_is_sharp_and_the_neck_fades():
    target = sitter(yaw_deg=35)
    face = swap_layers(sitter(-3.0, yaw_deg=35), target, BLANZ).face
    # On the near side of the jaw: the far contour lies to its right, and the neck below it.
    x, y, _ = target.geometry.pose.project(np.array([[-50, 80, 40]]))[0].astype(int)
    below = face.alpha[y - face.box[1] :, x - face.box[0] :]
    across, down = (np.sum((line > 10) & (line < 245)) for line in (below[0], below[:, 0]))
    assert across <= 3
    assert down >= 6


def test_ears_are_exchanged_only_from_a_like_view():
    target = sitter(yaw_deg=35)
    ears = target.geometry.model.region("ears") > 0.99
    covered_ears = replace(sitter(3.0, yaw_deg=35), covered=("ears",))
    alike, unlike, hidden = (
        surface_opacity(source.identity.texture, target.geometry, Mask.everywhere(), BLANZ)[
            ears
        ].max()
        for source in (sitter(3.0, yaw_deg=35), sitter(3.0), covered_ears)
    )
    assert alike > 0.99
    assert max(unlike, hidden) < 0.05


def test_the_light_falls_on_the_new_face_s_own_normals():
    source, scene = sitter(3.0), sitter(-3.0).scene
    new = replace(scene.geometry, shape=source.geometry.shape)
    same, other = (new_tone(source.identity, scene, each, BLANZ) for each in (scene.geometry, new))
    np.testing.assert_allclose(same, scene.light.tone, rtol=1e-5)
    assert np.abs(other - same).max() > 3


@pytest.mark.parametrize(("skin", "low", "high"), [("target", 0.9, 1.1), ("source", 0.4, 0.8)])
def test_whose_complexion_stays(skin, low, high):
    source, target = sitter(tone=0.45), sitter()
    result = swap(source, target, method=replace(BLANZ, skin=skin))
    face = shrunk(target.segmentation.probabilities[..., Part.FACE], 15)
    assert low < result.pixels[face].mean() / target.picture.pixels[face].mean() < high


def test_sixteen_bits_give_the_same_picture():
    source, target = sitter(-3.0), sitter(3.0)
    deep = replace(target, picture=Picture(target.picture.pixels.astype(np.uint16) * 257))
    plain, fine = (swap(source, each, method=BLANZ).pixels for each in (target, deep))
    assert np.abs(fine / 257 - plain).mean() < 0.2


def test_the_blend_can_be_chosen():
    source, target = (analyze(path, method=BLANZ) for path in sample_paths())
    blends = (replace(BLANZ, blend=blend) for blend in ("gradient", "alpha"))
    gradient, alpha = (swap_layers(source, target, method) for method in blends)
    edge = (alpha.face.alpha > 30) & (alpha.face.alpha < 220) & (alpha.front == 0)
    under = target.picture.pixels[within(alpha.face.box)]
    steps = [cv2.absdiff(each.face.pixels, under)[edge].mean() for each in (gradient, alpha)]
    assert steps[0] < 0.95 * steps[1]
