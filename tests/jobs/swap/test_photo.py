from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from facegraft.errors import InputError, NoFaceError
from facegraft.jobs.swap.photo import swap
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.method import AUTO, NIRKIN
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, OUTLINE
from facegraft.model.mask import box_around, within
from facegraft.model.pose import rotation_from_angles
from facegraft.perception.recognition import load_recognizer
from facegraft.pipeline.analyze import analyze
from facegraft.transfer.coats import choose_coats
from facegraft.transfer.shape import pose_face


@pytest.fixture(scope="module")
def astronaut():
    return analyze(sample_paths()[0])


@pytest.fixture(scope="module")
def hopper():
    return analyze(sample_paths()[1])


def inside(face, points=OUTLINE):
    area = np.zeros(face.picture.pixels.shape[:2], np.uint8)
    hull = cv2.convexHull(face.landmarks.points_px[np.ravel(points), :2].round().astype(np.int32))
    return cv2.fillConvexPoly(area, hull, 1) > 0


def change(result, face):
    return cv2.absdiff(result.pixels, face.picture.pixels).max(axis=2)


def with_patch(face, colour):
    """The photo with a flat object on one cheek, and the object's slices."""
    x, y = face.landmarks.points_px[205, :2].astype(int)
    reach = int(face.landmarks.width_px / 7)
    patch, pixels = (
        np.s_[y - reach : y + reach, x - 2 * reach : x + reach],
        face.picture.pixels.copy(),
    )
    pixels[patch] = colour
    return pixels, patch


def gap_mm(geometry, rims):
    upper, lower = geometry.model.at_landmarks(geometry.vertices_mm)[rims[:, rims.shape[1] // 2]]
    return lower[1] - upper[1]


@pytest.mark.parametrize("method", [AUTO, NIRKIN])
def test_a_face_swapped_onto_itself_comes_back(astronaut, method):
    path = sample_paths()[0]
    assert change(swap(path, path, method=method), astronaut)[inside(astronaut)].mean() < 3


@pytest.mark.parametrize("method", ["auto", "nirkin"])
def test_the_face_changes_and_nothing_away_from_it(astronaut, method):
    changed = change(swap(*sample_paths()[::-1], method=method), astronaut)
    assert changed[inside(astronaut)].mean() > 8
    face = astronaut.landmarks
    changed[within(box_around(face.points_px, 0.35 * face.width_px, changed.shape))] = 0
    assert not changed.any()


def test_results_are_nearer_to_their_sources(shared):
    judge = load_recognizer(shared / "judge" / "mobilefacenet.onnx")
    faces = [analyze(path) for path in sorted(shared.glob("data/london/neutral_front/*"))[:9]]
    for source, target in pairwise(faces):
        new, own, other = (
            judge.embed(face.picture.pixels, face.landmarks)
            for face in (analyze(swap(source, target)), source, target)
        )
        assert new @ own > new @ other + 0.1


def test_the_targets_teeth_stay(astronaut, hopper):
    result = analyze(swap(hopper, astronaut))
    assert gap_mm(result.geometry, INNER_LIPS) > 0.6 * gap_mm(astronaut.geometry, INNER_LIPS)
    teeth = [face.picture.pixels[inside(face, INNER_LIPS)].mean() for face in (result, astronaut)]
    assert teeth[0] == pytest.approx(teeth[1], abs=20)


def test_the_sources_expression_can_be_kept(astronaut, hopper):
    shut, smiling = (
        gap_mm(
            analyze(swap(astronaut, hopper, method=replace(AUTO, expression=whose))).geometry,
            INNER_LIPS,
        )
        for whose in ("target", "source")
    )
    assert smiling > shut + 3


def test_a_blink_stays_shut_on_larger_eyes(astronaut, hopper):
    model = hopper.geometry.model
    residual_mm = hopper.expression.residual_mm.copy()
    residual_mm[LEFT_EYE[0, 1:-1], 1] += gap_mm(hopper.geometry, LEFT_EYE)
    blink = replace(hopper.expression, residual_mm=residual_mm)
    opening = [-model.at_landmarks(row)[LEFT_EYE[:, 4], 1] @ [1, -1] for row in model.shape_basis]
    wide_eyed = replace(
        astronaut.identity,
        shape=(3 * np.array(opening) / np.linalg.norm(opening)).astype(np.float32),
    )
    assert (
        abs(
            gap_mm(
                pose_face(wide_eyed, blink, hopper.scene, replace(AUTO, transfer="relit")), LEFT_EYE
            )
        )
        < 0.7
    )


def test_the_eyes_alone_can_be_exchanged(astronaut, hopper):
    changed = change(swap(hopper, astronaut, method=replace(AUTO, region="eyes")), astronaut)
    assert changed[inside(astronaut, LEFT_EYE)].mean() > 10
    assert not changed[int(astronaut.landmarks.points_px[1, 1]) :].any()


def test_what_covers_the_target_stays_in_front(astronaut, hopper):
    pixels, patch = with_patch(hopper, (30, 160, 60))
    kept = cv2.absdiff(swap(astronaut, pixels).pixels, pixels)[patch].max(axis=2) <= 8
    assert kept.mean() > 0.95


def test_what_covers_the_source_is_left_behind(astronaut, hopper):
    result = swap(with_patch(hopper, (30, 160, 60))[0], astronaut).pixels[inside(astronaut)]
    assert (result[:, 1].astype(int) - result[:, 0]).max() < 12


def test_a_grey_target_stays_grey_and_a_grey_source_gains_colour(astronaut, hopper):
    grey = cv2.cvtColor(astronaut.picture.pixels, cv2.COLOR_RGB2GRAY)
    assert np.ptp(swap(hopper, np.dstack([grey] * 3)).pixels, axis=2).max() <= 2
    red, _, blue = swap(grey, hopper).pixels[inside(hopper)].mean(axis=0)
    assert red > blue + 50


def test_a_dark_source_blows_no_highlight(astronaut, hopper):
    dark = (255 * (hopper.picture.pixels / 255) ** 2 * 0.5).astype(np.uint8)
    assert (swap(dark, astronaut).pixels[inside(astronaut)].min(axis=1) > 250).mean() < 0.005


def test_sixteen_bits_give_the_same_face_with_finer_steps(astronaut, hopper):
    deep = swap(hopper, astronaut.picture.pixels.astype(np.uint16) * 257).pixels[inside(astronaut)]
    assert np.abs(deep / 257 - swap(hopper, astronaut).pixels[inside(astronaut)]).mean() < 1.5
    assert (deep % 257 != 0).mean() > 0.8


def test_a_face_cut_by_the_edge_is_swapped_up_to_it(astronaut, hopper):
    left = int(astronaut.landmarks.points_px[33, 0]) - 4
    pixels = astronaut.picture.pixels[:, left:]
    cut = analyze(pixels, mask=np.ones(pixels.shape[:2], bool))
    assert change(swap(hopper, cut), cut)[:, 0][inside(cut)[:, 0]].mean() > 4


def test_a_blurred_target_gets_a_blurred_face(astronaut, hopper):
    soft = analyze(cv2.GaussianBlur(hopper.picture.pixels, (0, 0), 3))
    blurs_mm = [analyze(swap(astronaut, target)).light.blur_mm for target in (hopper, soft)]
    assert blurs_mm[1] > 1.3 * blurs_mm[0]


def test_a_picture_without_a_face_is_named(astronaut):
    wall = replace(load_picture(np.full((90, 90, 3), 128, np.uint8)), name="wall.png")
    with pytest.raises(NoFaceError, match=r"wall\.png: no face"):
        swap(astronaut, wall)


@pytest.mark.parametrize("method", ["auto", "nirkin", "blanz"])
def test_a_path_and_its_pixels_give_one_result_and_the_pixels_stay(method):
    source, target = sample_paths()
    pixels = load_picture(target).pixels.copy()
    from_pixels = swap(source, pixels, method=method).pixels
    assert np.array_equal(pixels, load_picture(target).pixels)
    assert np.array_equal(from_pixels, swap(source, target, method=method).pixels)


def test_a_mask_that_hides_the_whole_face_is_named(astronaut, hopper, caplog):
    swap(
        hopper,
        sample_paths()[0],
        target_mask=np.zeros(astronaut.picture.pixels.shape[:2], np.uint8),
    )
    assert "astronaut.jpg: its mask hides all of a face" in caplog.text


def test_a_source_turned_the_other_way_gives_its_nose_mirrored(astronaut):
    model, yaw = astronaut.geometry.model, astronaut.geometry.pose.yaw_deg
    tip = model.landmark_vertices[1, 0]
    pose = replace(astronaut.geometry.pose, rotation=rotation_from_angles(yaw + 20, 0))
    new, scene = replace(astronaut.geometry, pose=pose), astronaut.scene

    def unmirrored(seen_deg):
        texture = replace(astronaut.identity.texture, yaw_deg=seen_deg)
        identity = replace(astronaut.identity, texture=texture)
        coats = choose_coats(identity, astronaut.expression, scene, new, scene.light.tone, AUTO)
        return coats[1].weight[tip]

    assert unmirrored(pose.yaw_deg) > 0.9
    assert unmirrored(-pose.yaw_deg) == 0


@pytest.mark.parametrize("name", ["face", "source_face", "source_mask", "target_mask", "hair_mask"])
def test_an_option_that_comes_too_late_is_refused(astronaut, hopper, name):
    with pytest.raises(InputError, match="is analysed already"):
        swap(astronaut, hopper, **{name: np.ones((9, 9), bool) if "mask" in name else 1})


@pytest.mark.parametrize(
    "choice", [{"region": "eyes"}, {"expression": "source"}, {"skin": "source"}]
)
def test_a_keyword_is_the_methods_setting_of_that_name(astronaut, hopper, choice):
    chosen = swap(astronaut, hopper, **choice).pixels
    assert np.array_equal(chosen, swap(astronaut, hopper, method=replace(AUTO, **choice)).pixels)
    assert not np.array_equal(chosen, swap(astronaut, hopper).pixels)
