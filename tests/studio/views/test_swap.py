import io

import numpy as np
from PIL import Image

from facegraft.jobs.swap.photo import replace_faces, swap
from facegraft.studio.editing.swap import Recipe
from tests.clips import rgb_frames, write_clip
from tests.studio.driving import difference, pixels_of

SOURCE, TARGET, SWAP_VIDEO = "Source file", "Target file", "Swap the video and download"


def result(page):
    return pixels_of(io.BytesIO(page.download()))


def loaded(page, source, target):
    page.go("Swap").drop(SOURCE, source)
    page.drop(TARGET, target)
    return page


def test_no_drop_loses_work(page, photos):
    loaded(page, photos["astronaut"], photos["pair"]).click("Target face 1")
    before = result(page)
    for place in SOURCE, TARGET:
        page.drop(place, photos["wall"])
        assert page.errors == ["wall.png: no face was found. You can place one in Correct."]
        assert np.array_equal(result(page), before)
    page.drop(TARGET, photos["hopper"])
    assert page.errors == []
    page.click("Undo")
    assert np.array_equal(result(page), before)


def test_the_samples_fill_only_the_empty_places(page, photos):
    page.go("Swap").drop(SOURCE, photos["pair"])
    page.click("Try the samples")
    assert [photo.picture.name for photo in page.state.sources] == ["pair.png"]
    assert page.state.target.picture.name == "hopper.jpg"


def test_two_portraits_give_two_faces_and_a_second_click_restores_one(page, photos):
    loaded(page, photos["astronaut"], photos["pair"]).drop(SOURCE, photos["hopper"])
    page.click("Target face 1")
    sources = {1: photos["hopper"], 2: photos["astronaut"]}
    assert difference(result(page), replace_faces(photos["pair"], sources)) < 0.01
    page.click("Target face 2")
    assert np.array_equal(result(page), swap(photos["hopper"], photos["pair"], face=1))


def test_region_and_strength_reach_the_download(page, photos):
    loaded(page, photos["astronaut"], photos["hopper"]).choose("Region", "eyes")
    page.slide("Strength", 60)
    page.choose("Method", "nirkin")
    options = {"method": "nirkin", "region": "eyes", "strength": 0.6}
    assert np.array_equal(result(page), swap(photos["astronaut"], photos["hopper"], **options))


def test_after_cancel_the_preview_is_marked_until_it_is_drawn_again(page, photos):
    loaded(page, photos["astronaut"], photos["hopper"])
    with page.held():
        page.choose("Skin", "source")
        page.cancel()
    assert "Out of date" in page.text
    page.click("Draw it again")
    assert "Out of date" not in page.text
    assert difference(page.pixels(), result(page)) < 2


def test_a_video_is_drawn_once_and_never_with_an_earlier_face(page, photos, monkeypatch):
    loaded(page, photos["hopper"], photos["clip"]).drop(SOURCE, photos["astronaut"])
    drawn, write = [], Recipe.write_video
    monkeypatch.setattr(Recipe, "write_video", lambda *given: [drawn.append(1), write(*given)])
    with page.held():
        page.click(SWAP_VIDEO)
        page.click("Source face 1")
    assert page.downloads == []
    assert page.errors == ["The download was stopped, since you changed what it holds."]
    with page.held():
        page.click(SWAP_VIDEO)
        page.click(SWAP_VIDEO)
    assert page.download() == page.downloads[0]
    assert len(drawn) == 1


def test_it_tells_of_shots_in_which_nobody_is_swapped(page, photos, tmp_path):
    other = np.asarray(Image.open(photos["astronaut"]))[:352, 60:412]
    frames = [*rgb_frames(photos["clip"]), *[other] * 6]
    loaded(page, photos["astronaut"], write_clip(tmp_path / "cut.mp4", frames))
    assert "In 6 frames there are faces, and none is swapped" in page.text
    page.click("Target face 2")
    assert "none is swapped" not in page.text
