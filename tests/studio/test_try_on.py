import numpy as np
from playwright.sync_api import expect

from facegraft.jobs.try_on.photo import try_on
from facegraft.storage.hairstyles import find_hairstyle, list_hairstyles
from tests.studio.driving import decoded, difference, pixels_of

NAME = "<b>Bob</b> & {{ fringe }}"


def test_a_salon_adds_a_style_serves_a_customer_and_forgets_them(
    open_tab, photos, studio, tmp_path
):
    tab, library = open_tab("Try-on"), studio.folder / "library"
    cards = tab.view.get_by_role("figure")

    def add(photo):
        tab.upload("Photos of a style", photo)
        expect(tab.view.get_by_text(photo.name, exact=True)).to_be_visible()
        tab.view.get_by_label("Name").fill(NAME)
        tab.button("Add to the library").click()

    add(photos["wall"])
    expect(tab.errors).to_contain_text("wall.png: no face found")
    expect(tab.view.get_by_label("Name")).to_have_value(NAME)
    add(photos["astronaut"])
    expect(cards).to_contain_text([NAME])
    assert [style.name for style in list_hairstyles(library)] == [NAME]
    add(photos["hopper"])
    expect(tab.errors).to_contain_text("is in the library already; pick another name.")
    unworn, files = cards.get_by_role("img").get_attribute("src"), studio.stored()

    tab.drop_anywhere([photos["pair"]])
    expect(tab.view.locator("section", has_text="Next customer")).to_contain_text("pair.png")
    last = cards.get_by_role("img").get_attribute("src")
    tab.drop_anywhere([photos["hopper"].copy(tmp_path / "Ms Customer.png")])
    expect(tab.view.locator("section", has_text="Next customer")).to_contain_text("Ms Customer")
    expect(cards.get_by_role("img")).not_to_have_attribute("src", last)
    result = pixels_of(tab.download(f"Download {NAME}"))
    face = np.s_[80:160, 190:260]
    expected = try_on(photos["hopper"], find_hairstyle(NAME, library))[0].pixels
    assert difference(result[face], expected[face]) < 3
    assert difference(result[face], decoded(unworn)[face]) > 8
    worn = cards.get_by_role("img").get_attribute("src")
    assert difference(decoded(worn), result) < 1

    tab.page.evaluate("() => { window.print = () => (window.printed = true) }")
    tab.button("Print").click()
    tab.page.wait_for_function("window.printed")
    tab.page.emulate_media(media="print")
    expect(cards).to_be_visible()
    expect(tab.button("Next customer")).to_be_hidden()
    sheet = tab.page.pdf()
    assert sheet.count(b"/Type /Page\n") == sheet.count(b"/Subtype /Image") == 1
    tab.page.emulate_media(media="screen")

    tab.button("Next customer").click()
    expect(cards.get_by_role("img")).to_have_attribute("src", unworn)
    assert worn not in tab.page.content()
    assert "Ms Customer" not in tab.page.content()
    assert studio.stored() <= files

    tab.button(f"Remove {NAME}").click()
    tab.page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(tab.view.get_by_text("The library is empty")).to_be_visible()
    assert list_hairstyles(library) == []
