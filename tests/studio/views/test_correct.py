import io

import numpy as np
import pytest
from PIL import Image

from facegraft.perception.guided import NAMED_POINTS
from facegraft.storage.face_file import load_face
from tests.studio.driving import difference, pixels_of

NOSE, CHIN = "tip of the nose", list(NAMED_POINTS)[-1]


def result(page):
    return pixels_of(io.BytesIO(page.download()))


@pytest.fixture
def page(page, photos):
    page.go("Swap").drop("Source file", photos["astronaut"])
    page.drop("Target file", photos["pair"])
    return page.go("Correct")


def place(page, points_px):
    for name in list(NAMED_POINTS)[len(page.state.placing["target"].points_px) :]:
        if name in points_px:
            page.point("pick", x=points_px[name][0], y=points_px[name][1])
        else:
            page.click("Skip")


def test_it_opens_on_the_paired_face_and_keeps_its_place(page):
    assert page.state.face is page.state.target.faces[2]
    page.click("Face 1")
    assert "Nothing is swapped yet" in page.text
    for role in "source", "target":
        page.choose("Photo", role)
    assert page.state.face is page.state.target.faces[1]
    page.click("Place a missed face")
    page.point("pick", x=140, y=100)
    for role in "source", "target":
        page.choose("Photo", role)
    assert list(page.stage.props["points"].values()) == [[140, 100]]


def test_a_slip_while_placing_leaves_no_trace(page):
    points_px = page.state.target.faces[1].points_px
    del points_px[CHIN]
    page.click("Place a missed face")
    page.point("pick", x=5, y=5)
    page.click("Undo")
    place(page, points_px)
    assert list(page.state.pairs) == [3]
    assert page.stage.props["points"].keys() == points_px.keys()
    without_slip = result(page)

    while page.state.placing.get("target") is None or page.state.placing["target"].points_px:
        page.click("Undo")
    x, y = points_px[NOSE]
    place(page, points_px | {NOSE: (x + 25, y + 20)})
    assert difference(result(page), without_slip) > 0
    page.point("move", name=NOSE, x=x, y=y)
    assert np.array_equal(result(page), without_slip)


@pytest.mark.parametrize("brush", ["Hair", "Occluder"])
def test_what_is_painted_at_the_outline_is_not_bent(page, photos, brush):
    face, original = page.state.face.found, pixels_of(photos["pair"])
    left, _, right, _ = map(round, face.bounds_px)
    y = round(page.state.face.points_px[NOSE][1]) + 20
    line = np.s_[y - 5 : y + 6, left - 15 : right + 15]
    assert difference(result(page)[line], original[line]) > 3
    page.choose("Tool", brush)
    page.point("stroke", points=[[left - 20, y], [right + 20, y]])
    assert np.array_equal(result(page)[line], original[line])


def test_the_head_is_that_of_the_chosen_face_with_any_method(page, tmp_path):
    page.go("Swap").choose("Method", "nirkin")
    page.go("Correct").choose("Show", "3D head")
    head = page.pixels(1)
    page.click("Face 1")
    assert difference(page.pixels(1), head) > 2
    (tmp_path / "saved.face").write_bytes(page.download("Save as .face"))
    assert load_face(tmp_path / "saved.face").identity.shape.any()
    assert page.errors == []


def test_zooming_in_shows_the_photos_own_pixels(page, photos, tmp_path):
    Image.open(photos["hopper"]).resize((2048, 2400)).save(tmp_path / "large.jpg")
    page.drop("Target file", tmp_path / "large.jpg")
    assert len(page.pixels()) <= 800
    page.point("detail", box=[800, 700, 1100, 900])
    shown = page.pixels(layer=1)
    under = pixels_of(tmp_path / "large.jpg")[700:, 800:][: len(shown), : shown.shape[1]]
    assert len(shown) >= 200
    assert difference(shown, under) < 2
