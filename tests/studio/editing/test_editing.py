from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.method import AUTO, PRESETS
from facegraft.model.segmentation import Part
from facegraft.studio.editing.face import Move, Stroke
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import Photo
from facegraft.studio.editing.swap import SwapState
from facegraft.studio.editing.window import seen_through, window_on

NOSE = "tip of the nose"


@pytest.fixture(scope="module")
def state():
    source, target = (
        Photo.of(Picture(cv2.resize(load_picture(path).pixels, None, None, 2, 2)))
        for path in sample_paths()
    )
    return SwapState().with_photo("source", source).with_photo("target", target)


def share_of_the_change(preview, result, window):
    """How far a preview is from the shrunk result, against how far the unchanged picture is."""
    shrunk = window_on(result, max(window.picture.pixels.shape), window.box).picture.pixels
    error, change = (cv2.absdiff(each.picture.pixels, shrunk).sum() for each in (preview, window))
    return error / change


def test_a_window_maps_pixel_centres_as_its_resizing_does(state):
    pixels = np.zeros((100, 120, 3), np.uint8)
    pixels[50:54, 31:35] = 255
    window = window_on(Picture(pixels), 20, (11, 10, 91, 70))
    assert np.argwhere(window.picture.pixels[..., 0]).tolist() == [[10, 5]]
    assert window.point((32.5, 51.5)) == (5, 10)
    face = state.target.faces[1].analysis()
    seen = seen_through(window, face).geometry.vertices_px
    assert seen[7, :2] == pytest.approx(window.point(face.geometry.vertices_px[7, :2]), abs=1e-3)


@pytest.mark.parametrize("method", PRESETS.values(), ids=PRESETS)
def test_a_preview_matches_the_result(state, method):
    recipe = replace(state, method=method).recipe
    window = window_on(state.target.picture, 400, (100, 50, 900, 850))
    assert share_of_the_change(recipe.preview(window), recipe.result(), window) < 0.25


def test_an_edit_reruns_only_the_stages_after_it(state):
    face = state.target.faces[1]
    plain, (x, y) = face.analysis(), face.points_px[NOSE]
    assert face.analysis(replace(AUTO, skin="source")) is plain
    painted = face.edited(Stroke(Part.OTHER, 20, ((x, y),))).analysis()
    assert painted.geometry is plain.geometry
    assert painted.mask.at(np.array([[x, y], [x, y + 120]])) == pytest.approx([0, 1], abs=0.2)
    assert painted.segmentation.probabilities.sum(axis=2) == pytest.approx(1, abs=1e-4)
    moved = face.edited(Move(NOSE, (x + 9, y))).analysis()
    assert moved.landmarks.points_px[1, :2] == pytest.approx([x + 9, y], abs=0.01)


def test_undo_and_redo_retrace_the_changes_until_a_new_one():
    history = History("a")
    for state in "bbc":
        history.commit(state)
    seen = []
    for step in *[history.undo] * 3, history.redo:
        step()
        seen.append(history.state)
    history.commit("d")
    history.redo()
    assert [*seen, history.state] == list("baabd")


def test_a_new_source_keeps_the_targets_pairs_and_corrections(state):
    face = state.target.faces[1].edited(Move(NOSE, (1, 2)))
    state = state.with_face("target", 2, face).toggled(1).toggled(2)
    renewed = state.with_photo("source", state.target)
    assert renewed.pairs == {2: state.chosen}
    assert renewed.target.faces[2] is face
