import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraft.model.segmentation import Part

pytestmark = pytest.mark.usefixtures("photos")
NOSE = 125, 224


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_a_mask_is_black_and_white_and_named_for_its_photo(facegraft):
    assert facegraft("segment", "target.jpg", "-o", "masks").code == 0
    mask = read("masks/target.png")
    assert mask.shape == (512, 512)
    assert np.unique(mask).tolist() == [0, 255]
    assert mask[NOSE] == 255
    assert 6000 < np.count_nonzero(mask) < 11000


def test_the_views_agree_on_the_face(facegraft):
    views = {"mask": [], "classes": ["--classes"], "soft": ["--soft"], "overlay": ["--overlay"]}
    for name, options in views.items():
        assert facegraft("segment", "source.jpg", "-o", f"{name}.png", *options).code == 0
    face, classes, soft = read("mask.png") > 0, read("classes.png"), read("soft.png")
    assert ((classes == Part.FACE) == face).all()
    assert {Part.SKIN, Part.SPECTACLES, Part.LENS} < set(np.unique(classes))
    assert len(np.unique(soft)) > 100
    assert (soft[face] >= 127).all()
    tinted = (read("overlay.png") != read("source.jpg")).any(axis=2)
    assert (tinted == (classes > 0)).all()


def test_a_folder_goes_on_past_a_photo_without_a_face(facegraft):
    Path("in").mkdir()
    for name in "target.jpg", "wall.png":
        shutil.copy(name, "in")
    run = facegraft("segment", "in", "-o", "out", "--workers", 1)
    assert run.code == 1
    assert "wall.png" in run.errors[0]
    assert [path.name for path in Path("out").iterdir()] == ["target.png"]


def test_a_face_is_chosen_by_number(facegraft):
    for number in 1, 2:
        facegraft("segment", "group.png", "-o", f"{number}.png", "--face", number)
        columns = np.nonzero(read(f"{number}.png"))[1]
        assert set(columns // 512) == {number - 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["group.png", "-o", "."], "is an input"),
        (["target.jpg", "-o", "wall.png"], "--force"),
        (["target.jpg", "-o", "mask.jpg"], "end the name in .png"),
        (["wall.png", "-o", "out"], "no face"),
        (["target.jpg", "-o", "out", "--model", "wall.png"], "not an ONNX model"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(facegraft, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = facegraft("segment", *arguments)
    assert (run.code, len(run.errors)) == (1, 1)
    assert message in run.errors[0]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
