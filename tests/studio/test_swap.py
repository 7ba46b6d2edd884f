import time
from dataclasses import replace

import cv2
import numpy as np
from playwright.sync_api import expect

from facegraft.jobs.swap.photo import swap
from facegraft.media.samples import sample_paths
from facegraft.media.writing import is_labelled
from facegraft.method import NIRKIN
from tests.clips import rgb_frames, write_clip
from tests.studio.driving import MAX_UPLOAD_MB, PATIENCE_MS, difference, named, pixels_of

MARKUP = "<img src=x onerror=alert(1)> {{ 6 * 7 }} `${a}` ü"


def test_the_samples_swap_by_keyboard_at_a_tablets_width(open_tab):
    tab = open_tab()
    tab.page.set_viewport_size({"width": 768, "height": 1024})
    stage = tab.stage("Result")
    with stage.redrawn():
        tab.button("Try the samples").press("Enter")
    slider = tab.view.get_by_role("slider", name="Before and after")
    slider.press("End")
    expect(slider).to_have_attribute("aria-valuenow", "100")
    with tab.page.expect_download() as download:
        tab.button("Download").press("Enter")
    assert download.value.suggested_filename == "hopper-swapped.jpg"
    assert is_labelled(download.value.path())
    expected = swap(*sample_paths(), source_face=1, face=1)
    assert difference(pixels_of(download.value.path()), expected) < 1
    for name in "Correct", "Try-on", "Anonymize", "Label", "Swap":
        tab.page.get_by_role("tab", name=name).press("Enter")
        expect(tab.page.get_by_role("tabpanel", name=name)).to_be_visible()
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 768


def test_a_small_screen_shows_the_focus_and_every_control_and_can_pinch(open_tab, photos):
    tab = open_tab().load(photos["pair"], photos["pair"])
    tab.page.set_viewport_size({"width": 1366, "height": 650})
    tab.button("Source's", "Expression").click()  # This fails if anything lies over it.
    tab.page.keyboard.press("Shift+Tab")
    expect(tab.view.locator("button:focus")).to_have_css("outline-style", "solid")
    expect(tab.button("Download")).to_be_in_viewport(ratio=1)

    stage, touch = tab.stage("Result"), tab.page.context.new_cdp_session(tab.page)
    picture, (x, y) = stage.element.locator(".after"), stage.on_screen(0.5, 0.5)
    width = picture.bounding_box()["width"]
    for kind, gap in ("touchStart", 40), ("touchMove", 60), ("touchMove", 80):
        fingers = [{"x": x + by, "y": y} for by in (-gap, gap)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    tab.page.wait_for_function(
        f"plane => plane.offsetWidth > {1.9 * width}", arg=picture.element_handle()
    )


def test_the_download_is_the_swap_that_was_clicked_together(open_tab, photos):
    tab = open_tab().load(photos["pair"], photos["pair"])
    expect(tab.button("Target face 2")).to_have_attribute("aria-pressed", "true")
    tab.button("Face 1").click()
    tab.button("Target face 2").click()
    expect(tab.button("Target face 1")).to_have_attribute("aria-pressed", "true")
    tab.button("Target face 1").click()
    tab.button("Source face 1").click()
    tab.button("Face 2").click()
    tab.button("Source's", "Skin").click()
    tab.button("Nirkin").click()
    tab.button("Source's", "Expression").click()
    method = replace(NIRKIN, skin="source", expression="source")
    expected = swap(photos["pair"], photos["pair"], method=method, source_face=1, face=2)
    assert np.array_equal(pixels_of(tab.download()), expected)


def test_a_large_photo_is_previewed_small_and_zooms_to_its_own_pixels(open_tab, photos, tmp_path):
    large = tmp_path / "large.jpg"
    cv2.imwrite(large, cv2.resize(cv2.imread(photos["hopper"]), (2048, 2400)))
    tab = open_tab().load(photos["astronaut"], large)
    stage = tab.stage("Result")
    preview, full = stage.pixels(), pixels_of(tab.download()).astype(np.uint8)
    assert len(preview) < len(full) == 2400
    shrunk, before = (
        cv2.resize(each.astype(np.uint8), preview.shape[1::-1], interpolation=cv2.INTER_AREA)
        for each in (full, pixels_of(large))
    )
    face = np.s_[350:700, 450:780]
    assert difference(preview[face], shrunk[face]) < difference(before[face], shrunk[face]) / 3

    for _ in range(4):
        stage.element.press("+")
    detail = stage.element.locator(".after img").nth(1)
    expect(detail).to_be_visible()
    left, top = (
        round(side * detail.evaluate(f"img => parseFloat(img.style.{edge})") / 100)
        for edge, side in (("left", 2048), ("top", 2400))
    )
    shown = stage.pixels(1)
    under = full[top : top + shown.shape[0], left : left + shown.shape[1]]
    assert difference(shown, under) < 3


def test_a_bad_file_is_told_beside_its_cause_and_loses_nothing(open_tab, photos, tmp_path):
    tab = open_tab().load(photos["astronaut"], photos["hopper"])
    tab.button("Source's", "Skin").click()
    before = pixels_of(tab.download())
    bad, target = tmp_path / "bad", tab.view.locator("section", has_text="Target: where")
    bad.write_bytes(photos["pair"].read_bytes()[:5000])
    for suffix in ".png", ".mp4":
        tab.upload("Target file", named(MARKUP + suffix, bad))
        expect(target.get_by_role("alert")).to_contain_text(f"{MARKUP}{suffix}: ")
    bad.write_bytes(bytes(MAX_UPLOAD_MB * 10**6 + 1))
    tab.upload("Target file", bad)
    expect(target.get_by_role("alert")).to_have_text("bad: is over the limit of 20 MB.")
    assert np.array_equal(pixels_of(tab.download()), before)


def test_two_tabs_keep_their_photos_apart(open_tab, photos):
    first = open_tab().load(photos["astronaut"], named(f"{MARKUP}.png", photos["hopper"]))
    expect(first.view.get_by_text(MARKUP)).to_be_visible()
    second = open_tab()
    assert "data:image/jpeg" not in second.page.content()
    with second.stage("Result").redrawn():
        second.drop_anywhere([photos["hopper"], photos["astronaut"]])
    expect(second.button("Source face 1")).to_be_visible()
    assert pixels_of(second.download()).shape == (512, 512, 3)
    assert pixels_of(first.download()).shape == (600, 512, 3)


def test_a_video_is_swapped_in_every_frame_and_goes_with_its_tab(open_tab, photos, studio):
    tab = open_tab().load(photos["astronaut"], photos["clip"])
    path = tab.download("Swap the video and download")
    assert path.name == "clip-swapped.mp4"
    face, corner = np.s_[140:260, 130:230], np.s_[:40, :40]
    for new, old in zip(rgb_frames(path), rgb_frames(photos["clip"]), strict=True):
        assert difference(new[face], old[face]) > 8 > 2 * difference(new[corner], old[corner])
    expect(tab.view.get_by_label("Swapped video")).to_be_visible()

    videos = {path for path in studio.stored() if path.name.startswith("clip")}
    assert videos
    tab.page.on("dialog", lambda question: question.accept())
    tab.page.reload()
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while videos & studio.stored():
        assert time.monotonic() < deadline
        tab.page.wait_for_timeout(50)


def test_long_work_shows_progress_and_can_be_cancelled(open_tab, photos, studio, tmp_path):
    long = write_clip(tmp_path / "long.mp4", [rgb_frames(photos["clip"])[0][::2, ::2]] * 4000)
    tab = open_tab().load(photos["astronaut"], photos["hopper"])
    tab.upload("Target file", long)
    expect(tab.view.get_by_text("Tracking:")).to_contain_text("of 4000")
    with tab.stage("Result").redrawn():  # The page works meanwhile.
        tab.button("Nirkin").click()
    tab.view.locator("section", has_text="Tracking:").get_by_role("button", name="Cancel").click()
    expect(tab.view.get_by_text("Tracking:")).to_be_hidden()
    assert tab.download().name == "hopper-swapped.png"
    assert "long.mp4" not in [path.name for path in studio.stored()]
