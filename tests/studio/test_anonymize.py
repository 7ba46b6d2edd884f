import shutil
from zipfile import ZipFile

import numpy as np
from playwright.sync_api import expect

from facegraft.cli import invoke
from tests.studio.driving import difference, named, pixels_of

LEFT_FACE, RIGHT_FACE = np.s_[90:160, 135:195], np.s_[210:300, 500:590]
FLAG = np.s_[290:350, 20:80]


def test_a_face_is_spared_and_a_missed_one_boxed(open_tab, photos, tmp_path):
    tab, original = open_tab("Anonymize"), pixels_of(photos["pair"])
    stage = tab.stage("Anonymized photo")
    with stage.redrawn():
        tab.upload("Photos to anonymize", photos["pair"])
    expect(tab.view.get_by_text("Face 2:")).to_be_visible()
    result = pixels_of(tab.download())
    assert min(difference(result[face], original[face]) for face in (LEFT_FACE, RIGHT_FACE)) > 5

    with stage.redrawn():
        tab.button("Spare", "Face 1").click()
    with stage.redrawn():
        stage.drag((80 / 740, 350 / 400), (20 / 740, 290 / 400))
    expect(tab.view.get_by_text("1 spared.")).to_be_visible()
    corrected = pixels_of(tab.download())
    assert np.array_equal(corrected[LEFT_FACE], original[LEFT_FACE])
    assert np.array_equal(corrected[RIGHT_FACE], result[RIGHT_FACE])
    assert corrected[FLAG].std(axis=(0, 1)).max() < 1 < original[FLAG].std(axis=(0, 1)).min()
    assert difference(stage.pixels(), corrected) < 3

    (tmp_path / "in").mkdir()
    shutil.copy(photos["pair"], tmp_path / "in")
    command = ["anonymize", tmp_path / "in", "-o", tmp_path / "out", "--workers", "1"]
    assert invoke([*map(str, command), "--corrections", str(tab.download("Corrections"))]) == 0
    assert np.array_equal(pixels_of(tmp_path / "out/pair.png"), corrected)

    tab.button("Undo").click()
    with stage.redrawn():
        tab.button("Undo").click()
    assert np.array_equal(pixels_of(tab.download()), result)


def test_no_order_of_corrections_leaves_a_face_bare(open_tab, photos):
    tab, original = open_tab("Anonymize"), pixels_of(photos["pair"])
    stage = tab.stage("Anonymized photo")

    for step in (
        lambda: tab.upload("Photos to anonymize", photos["pair"]),
        lambda: stage.drag((90 / 740, 40 / 400), (660 / 740, 350 / 400)),
        tab.button("Take off box 3").click,
        lambda: stage.drag((112 / 740, 68 / 400), (218 / 740, 182 / 400)),
        tab.button("Spare", "Face 1").click,
        tab.button("Replace", "Face 1").click,
        lambda: tab.upload("Photos to anonymize", named("pair.png", photos["hopper"])),
        tab.button("Spare", "Face 1").click,
        tab.button("Take it off the list").click,
    ):
        with stage.redrawn():
            step()
    result = pixels_of(tab.download())
    assert min(difference(result[face], original[face]) for face in (LEFT_FACE, RIGHT_FACE)) > 5
    assert b"spare" not in tab.download("Corrections").read_bytes()


def test_the_most_doubtful_photo_comes_first_and_a_bad_one_is_left_out(open_tab, photos):
    tab = open_tab("Anonymize")
    files = [named(f"{name}.png", photos[name]) for name in ("astronaut", "clip", "wall")]
    tab.upload("Photos to anonymize", files)
    expect(tab.view.get_by_text("No face was found.")).to_be_visible()
    expect(tab.errors).to_contain_text("clip.png: ")
    with ZipFile(tab.download("All, as a ZIP")) as results:
        assert results.namelist() == ["1-wall.png", "2-astronaut.png"]
        result, face = pixels_of(results.open("2-astronaut.png")), np.s_[90:160, 195:255]
    assert difference(result[face], pixels_of(photos["astronaut"])[face]) > 5
