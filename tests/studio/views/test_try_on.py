from nicegui import ui

from facegraft.storage.hairstyles import find_hairstyle, list_hairstyles

ADD = "Add to the library"


def names(page):
    library = page.tab.settings.library
    return sorted(style.name for style in list_hairstyles(library)) if library.exists() else []


def prepare(page, photo, name):
    page.drop("Photos of a style", photo)
    page.choose("Name", name)


def test_add_counts_once_and_can_be_cancelled_and_undone(page, photos):
    page.go("Try-on").drop("Customer's photo", photos["astronaut"])
    prepare(page, photos["hopper"], "Cap")
    with page.held():
        page.click(ADD)
        page.cancel()
    assert names(page) == []
    with page.held():
        page.click(ADD)
        page.click(ADD)
    assert (names(page), page.errors) == (["Cap"], [])
    assert page.can_click("Remove Cap")
    assert "View 1 (hopper.png)" in page.text, "its warning shows while a customer does"
    page.click("Undo")
    assert names(page) == []
    page.click("Redo")
    assert names(page) == ["Cap"]


def test_a_customer_replaces_the_last_and_none_comes_back_after_next(page, photos):
    page.go("Try-on")
    for name in "astronaut", "hopper":
        page.drop("Customer's photo", photos[name])
    page.click("Undo")
    assert page.state.picture.name == "astronaut.png"
    page.click("Next customer")
    assert page.state is None
    assert not page.can_click("Undo")
    assert not page.can_click("Redo")
    assert not [path for path in page.tab.folder.rglob("*") if path.is_file()]


def test_names_are_kept_as_they_are_typed(page, photos):
    typed = ["Bob <5 cm", "Bob >5 cm", "Pixie\N{NO-BREAK SPACE}cut 👩‍🦰", "長" * 53]
    page.go("Try-on")
    for name in typed:
        prepare(page, photos["astronaut"], name)
        page.click(ADD)
    assert names(page) == sorted(typed)
    assert len({find_hairstyle(name, page.tab.settings.library) for name in typed}) == len(typed)
    page.drop("Customer's photo", photos["hopper"])
    assert page.shown(ui.label, typed[1])
    assert page.download(f"Download {typed[-1]}").startswith(b"\xff\xd8")
