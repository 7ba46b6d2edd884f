import csv
import io
import shutil
from concurrent.futures import CancelledError
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageSequence

from facegraft.cli import invoke
from facegraft.errors import ModelError
from facegraft.perception import weights
from facegraft.studio.editing.anonymizing import Look, open_upload
from facegraft.studio.editing.frames import Frames
from facegraft.studio.editing.review import open_run
from facegraft.studio.views import anonymize as view
from tests.clips import rgb_frames, write_clip
from tests.studio.driving import difference, pixels_of
from tests.studio.simulation import simulated_page

FACES = np.s_[90:160, 135:195], np.s_[210:300, 500:590]
ABOUT_THE_LEFT, ABOUT_BOTH = (112, 68, 218, 182), (90, 40, 660, 350)
DROP = "Photos to anonymize"


def result(page):
    return pixels_of(io.BytesIO(page.download()))


def bare(pixels, photo):
    return [difference(pixels[face], pixels_of(photo)[face]) < 3 for face in FACES]


def is_flat(pixels):
    return pixels.std(axis=(0, 1)).max() < 3


def run(folder, *options):
    command = ["anonymize", folder / "in", "-o", folder / "out", "--workers", "1", *options]
    assert invoke(list(map(str, command))) == 0


def saved_table(page, folder):
    (folder / "table.csv").write_bytes(page.download("Corrections"))
    return folder / "table.csv"


def test_a_box_that_is_taken_off_leaves_no_trace(page, photos):
    page.go("Anonymize").drop(DROP, photos["pair"])
    first = result(page)
    page.point("box", box=ABOUT_BOTH)
    assert is_flat(result(page)[50:340, 290:400]), "all of it is covered, also between the faces"
    page.choose("Face 1", "spared")
    assert "take the box off first" in page.errors[0]
    assert page.shown(name="Face 1")[0].value != "spared"
    page.point("mark", number=3)
    assert np.array_equal(result(page), first)
    assert page.errors == []

    page.choose("Face 2", "spared")
    page.point("box", box=ABOUT_BOTH)
    assert bare(result(page), photos["pair"]) == [False, False]
    page.click("Take off box 3")
    assert bare(result(page), photos["pair"]) == [False, True]


def test_a_boxed_face_is_spared_and_then_replaced(page, photos):
    page.go("Anonymize").drop(DROP, photos["pair"])
    page.point("box", box=ABOUT_THE_LEFT)
    boxed = result(page)
    page.choose("Face 1", "spared")
    assert bare(result(page), photos["pair"]) == [True, False]
    page.choose("Face 1", "replaced")
    assert np.array_equal(result(page), boxed)
    assert bare(boxed, photos["pair"]) == [False, False]


def test_two_photos_of_one_name_keep_their_own_decisions(page, photos, tmp_path):
    paths = [tmp_path / "in" / folder / "party.png" for folder in "ab"]
    for path, shift in zip(paths, (0, 1), strict=True):
        path.parent.mkdir(parents=True)
        Image.fromarray(np.roll(np.asarray(Image.open(photos["pair"])), shift, 1)).save(path)
    page.go("Anonymize")
    results = []
    for number, path in enumerate(paths, 1):
        page.drop(DROP, path)
        page.choose(f"Face {number}", "spared")
        results.append(result(page))
    assert [bare(*each) for each in zip(results, paths, strict=True)] == [
        [True, False],
        [False, True],
    ]
    run(tmp_path, "--corrections", saved_table(page, tmp_path))
    for folder, shown in zip("ab", results, strict=True):
        assert np.array_equal(pixels_of(tmp_path / "out" / folder / "party.png"), shown)

    page.drop(DROP, paths[0])
    assert np.array_equal(result(page), results[0]), "a file that is dropped again keeps them"
    page.click("Take it off the list")
    assert len(page.download("Corrections").splitlines()) == 2
    page.click("Undo")
    assert len(ZipFile(io.BytesIO(page.download("All, as a ZIP"))).namelist()) == 2


def test_cancel_keeps_the_photos_that_are_done(page, photos, monkeypatch):
    def cancelling(frames, *others):
        if frames.name == "hopper.png":
            page.cancel()
        return open_upload(frames, *others)

    monkeypatch.setattr(view, "open_upload", cancelling)
    page.go("Anonymize").drop(DROP, photos["astronaut"], photos["hopper"], photos["pair"])
    names = {each.original.name for each in page.state.reviews}
    assert "astronaut.png" in names
    assert "pair.png" not in names


def test_the_bundled_search_is_offered_when_the_download_fails(page, photos, monkeypatch):
    def path_of(model, real=weights.path_of):
        if model is weights.YUNET:
            raise ModelError("YuNet cannot be fetched; check the connection")
        return real(model)

    monkeypatch.setattr(weights, "path_of", path_of)
    page.go("Anonymize").drop(DROP, photos["pair"])
    assert page.errors == ["YuNet cannot be fetched; check the connection."]
    assert not page.state.reviews
    page.click("Go on with the bundled search")
    assert bare(result(page), photos["pair"]) == [False, False]
    assert page.errors == []
    assert "This tab uses the bundled search" in page.text


def test_a_run_is_reviewed_and_its_table_corrects_it(photos, tmp_path):
    (tmp_path / "in/day 1").mkdir(parents=True)
    shutil.copy(photos["pair"], tmp_path / "in/day 1")
    output = tmp_path / "out/day 1/pair.png"
    run(tmp_path)
    first = pixels_of(output)
    for choices, expected in [
        (["covered", "spared"], [False, True]),
        (["replaced", "spared"], [False, True]),
        (["replaced", "replaced"], [False, False]),
    ]:
        with simulated_page(tmp_path, open_run(tmp_path / "in", tmp_path / "out", None)) as page:
            assert difference(page.go("Anonymize").pixels(), pixels_of(output)) < 3
            assert "Out of date" not in page.text
            for number, status in enumerate(choices, 1):
                page.choose(f"Face {number}", status)
            assert "Out of date" in page.text
            table = saved_table(page, tmp_path)
        run(tmp_path, "--corrections", table)
        assert bare(pixels_of(output), photos["pair"]) == expected
        assert is_flat(pixels_of(output)[FACES[0]]) == (choices[0] == "covered")
    assert difference(pixels_of(output)[FACES[0]], first[FACES[0]]) < 1


@pytest.fixture
def panning(photos, tmp_path):
    """The camera pans over the astronaut by 6 px a frame. Her badge stands for a missed face."""
    picture = np.asarray(Image.open(photos["astronaut"]))
    frames = (picture[16:416, 90 - 6 * step : 378 - 6 * step] for step in range(8))
    return write_clip(tmp_path / "pan.mp4", frames)


def test_a_box_follows_its_place_through_a_video(page, panning, tmp_path):
    page.go("Anonymize").drop(DROP, panning)
    page.slide("Frame", 4)
    page.point("box", box=(70, 320, 130, 380))
    assert "Out of date" in page.text
    rows = list(csv.DictReader(io.StringIO(page.download("Corrections").decode("utf-8-sig"))))
    assert (rows[0]["first_frame"], rows[-1]["last_frame"]) == ("", "7")

    (tmp_path / "result.mp4").write_bytes(page.download())
    assert "Out of date" not in page.text
    frames = rgb_frames(tmp_path / "result.mp4")
    for step, (new, old) in enumerate(zip(frames, rgb_frames(panning), strict=True)):
        badge = np.s_[324:376, 50 + 6 * step : 102 + 6 * step]
        face = np.s_[80:140, 110 + 6 * step : 160 + 6 * step]
        assert is_flat(new[badge])
        assert not is_flat(old[badge])
        assert difference(new[face], old[face]) > 8
    assert difference(page.pixels(), frames[4]) < 3


def test_every_page_is_done_and_a_box_stays_on_its_own(page, photos, tmp_path):
    picture = Image.open(photos["astronaut"])
    picture.save(tmp_path / "pages.tif", save_all=True, append_images=[picture])
    page.go("Anonymize").drop(DROP, tmp_path / "pages.tif")
    page.slide("Frame", 1)
    page.point("box", box=(130, 330, 200, 400))
    pages = [
        np.asarray(each) for each in ImageSequence.Iterator(Image.open(io.BytesIO(page.download())))
    ]
    face = np.s_[90:160, 195:255]
    assert all(difference(each[face], np.asarray(picture)[face]) > 5 for each in pages)
    assert [is_flat(each[335:395, 135:195]) for each in pages] == [False, True]


def test_a_style_that_is_chosen_later_keeps_the_decisions(page, photos):
    page.go("Anonymize").choose("Style", "blur")
    page.drop(DROP, photos["pair"])
    page.choose("Face 2", "spared")
    page.choose("Style", "replace")
    page.choose("Face 1", "covered")
    assert is_flat(result(page)[FACES[0]])
    assert bare(result(page), photos["pair"]) == [False, True]


def test_a_cancelled_video_leaves_no_face_behind(panning, tmp_path, monkeypatch):
    def cancel(_stage, done, _total):
        if done > 2:
            raise CancelledError

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with pytest.raises(CancelledError):
        open_upload(Frames(panning, "pan.mp4"), Look(), "full", cancel)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [panning]
