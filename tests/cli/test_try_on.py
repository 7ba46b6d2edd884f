import shutil
from pathlib import Path

import pytest

from facegraft import load_picture
from facegraft.media.writing import is_labelled

pytestmark = pytest.mark.usefixtures("photos")


def add(facegraft, name, *arguments):
    return facegraft("hairstyle", "add", *arguments, "--name", name, "--library", "library")


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_a_library_is_kept_and_tried_on(facegraft):
    assert "open mouth" in add(facegraft, "Kurz / é", "target.jpg", "source.jpg").errors[0]
    assert add(facegraft, "cap", "source.jpg").code == 0
    listed = facegraft("hairstyle", "list", "--library", "library").out
    assert "Kurz / é\t2 views" in listed
    assert "cap\t1 view" in listed
    Path("target.jpg").unlink()

    assert facegraft("try-on", "source.jpg", "library", "-o", "out").code == 0
    assert names("out") == ["Kurz _ é-1.jpg", "Kurz _ é-2.jpg", "cap-1.jpg", "sheet.jpg"]
    assert all(map(is_labelled, Path("out").iterdir()))
    assert load_picture("out/Kurz _ é-2.jpg").pixels.shape == (600, 512, 3)
    line = "try-on source.jpg library -o one --style CAP --format png"
    assert facegraft(*line.split()).code == 0
    assert names("one") == ["cap-1.png", "sheet.png"]

    assert facegraft("hairstyle", "remove", "kurz / é", "--library", "library").code == 0
    assert names("library") == ["cap.hairstyle"]
    assert facegraft("hairstyle", "remove", "--name", "bob", "--library", "library").code == 1


def test_a_style_is_replaced_only_with_force_and_only_whole(facegraft):
    add(facegraft, "bob", "target.jpg")
    before = Path("library/bob.hairstyle").read_bytes()
    assert "--force" in add(facegraft, "Bob", "source.jpg").errors[0]
    assert "lost.png" in add(facegraft, "bob", "source.jpg", "lost.png", "--force").errors[0]
    assert Path("library/bob.hairstyle").read_bytes() == before
    assert add(facegraft, "bob", "source.jpg", "--force").code == 0
    assert Path("library/bob.hairstyle").read_bytes() != before


def test_a_name_stays_inside_the_library(facegraft):
    assert add(facegraft, "../up", "target.jpg").code == 0
    assert names("library") == ["_up.hairstyle"]
    assert add(facegraft, " .. ", "target.jpg").code == 1


def test_a_damaged_style_stops_no_other(facegraft):
    add(facegraft, "good", "target.jpg")
    Path("library/bad.hairstyle").write_bytes(Path("library/good.hairstyle").read_bytes()[:999])
    for line in ("try-on source.jpg library -o out", "hairstyle list --library library"):
        run = facegraft(*line.split())
        assert run.code == 1
        assert "bad.hairstyle: is damaged" in run.errors[0]
    assert names("out") == ["good-1.jpg", "sheet.jpg"]


def test_no_photo_in_the_folder_is_replaced(facegraft):
    shutil.copy("source.jpg", "target-1.jpg")
    assert "is an input" in facegraft("try-on", "target-1.jpg", "target.jpg", "-o", ".").errors[0]
    assert "--force" in facegraft("try-on", "source.jpg", "target.jpg", "-o", ".").errors[0]
    assert not Path("sheet.jpg").exists()
