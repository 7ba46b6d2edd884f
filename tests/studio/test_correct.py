import re
from zipfile import ZipFile

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from facegraft.perception.faces import find_main_face
from facegraft.perception.guided import NAMED_POINTS
from facegraft.storage.face_file import load_face
from tests.studio.driving import decoded, difference, pixels_of


def correcting(open_tab, photos):
    tab = open_tab().load(photos["astronaut"], photos["hopper"])
    with tab.stage("Corrected result").redrawn(), tab.stage("Photo to correct").redrawn():
        tab.go("Correct")
    return tab


def test_a_dragged_point_changes_the_swap_until_it_is_undone(open_tab, photos):
    tab = correcting(open_tab, photos)
    plain, corner = pixels_of(tab.download()), tab.button("left corner of the mouth")
    start = corner.bounding_box()
    with tab.stage("Corrected result").redrawn():
        corner.hover()
        tab.page.mouse.down()
        tab.page.mouse.move(start["x"], start["y"] - 10, steps=3)
        tab.page.mouse.up()
    assert corner.bounding_box()["y"] < start["y"] - 15
    mouth = np.s_[250:290, 220:260]
    assert difference(pixels_of(tab.download())[mouth], plain[mouth]) > 3
    with tab.stage("Corrected result").redrawn():
        tab.page.keyboard.press("Control+z")
    assert corner.bounding_box() == start
    assert np.array_equal(pixels_of(tab.download()), plain)


def test_what_is_painted_stays_in_front(open_tab, photos):
    tab, original = correcting(open_tab, photos), pixels_of(photos["hopper"])
    photo, nose = tab.stage("Photo to correct"), tab.button("tip of the nose").bounding_box()
    x, y = find_main_face(original.astype(np.uint8)).points_px[1, :2].round().astype(int)
    spot = np.s_[y - 4 : y + 5, x - 4 : x + 5]

    def change():
        return difference(pixels_of(tab.download())[spot], original[spot])

    unpainted = change()
    with photo.redrawn():
        tab.button("Face").click()
    for tool in "Occluder", "Hair":
        tab.button(tool).click()
        with photo.redrawn():
            tab.page.mouse.move(nose["x"] - 20, nose["y"] + nose["height"] / 2)
            tab.page.mouse.down()
            tab.page.mouse.move(nose["x"] + 50, nose["y"] + nose["height"] / 2, steps=2)
            tab.page.mouse.up()
        assert change() == 0 < unpainted
        with photo.redrawn():
            tab.button("Undo").click()
        assert change() == unpainted

    with photo.redrawn():  # By keyboard.
        for key in "Enter", "ArrowRight", "Enter":
            photo.element.press(key)
    expect(tab.button("Undo")).to_be_enabled()


def test_a_face_is_placed_where_none_was_found(open_tab, photos):
    tab = open_tab().load(photos["astronaut"], photos["hopper"])
    before = pixels_of(tab.download())
    tab.upload("Target file", photos["wall"])
    expect(tab.errors).to_contain_text("no face was found")
    assert np.array_equal(pixels_of(tab.download()), before)
    with tab.stage("Photo to correct").redrawn():
        tab.go("Correct")
    places = (0.35, 0.4), (0.65, 0.4), None, (0.5, 0.53), (0.42, 0.63), (0.58, 0.63), (0.5, 0.77)
    for name, place in zip(NAMED_POINTS, places, strict=True):
        expect(tab.view.get_by_text(f"click the {name}")).to_be_visible()
        tab.stage("Photo to correct").click(*place) if place else tab.button("Skip").click()
    expect(tab.button("Place a missed face")).to_be_visible()
    changed = np.abs(pixels_of(tab.download()) - 180).max(axis=2) > 20
    assert changed[145:175, 140:180].any(), "an eye is drawn where its corner was placed"
    assert not changed[:, :60].any()


def test_the_layers_stack_to_the_result(open_tab, photos):
    tab = correcting(open_tab, photos)
    result = pixels_of(tab.download())
    tab.button("Layers").click()
    shown = tab.view.get_by_alt_text("Layer: face")
    expect(shown).to_have_attribute("src", re.compile("^data:"))
    assert np.ptp(decoded(shown.get_attribute("src"))[:8, :8]) < 40, "clear, as a chequerboard"
    with ZipFile(tab.download("Download the layers")) as layers:
        stack = Image.open(layers.open("background.png")).convert("RGBA")
        for name in "face", "hair":
            stack.alpha_composite(Image.open(layers.open(f"{name}.png")))
    assert np.abs(np.asarray(stack)[..., :3] - result).max() <= 3


def test_the_head_turns_and_its_file_is_a_source(open_tab, photos):
    tab = correcting(open_tab, photos)
    tab.button("Source").click()
    head = tab.stage("Reconstructed head")
    with head.redrawn():
        tab.button("3D head").click()
    before = head.pixels()
    with head.redrawn():
        head.drag((0.8, 0.5), (0.2, 0.5))
    assert difference(head.pixels(), before) > 2
    saved = tab.download("Save as .face")
    assert saved.name == "astronaut-1.face"
    assert load_face(saved).identity.shape.any()

    from_photo = pixels_of(tab.go("Swap").download())
    with tab.stage("Result").redrawn():
        tab.upload("Source file", saved)
    from_file, face = pixels_of(tab.download()), np.s_[200:300, 220:310]
    original = pixels_of(photos["hopper"])
    assert difference(from_file[face], from_photo[face]) > 0
    assert difference(from_file[face], from_photo[face]) < difference(
        from_file[face], original[face]
    )
