import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraft import AUTO, Replacement, analyze, load_picture, replace_faces, swap
from facegraft.cli.swap import parse_replacement

pytestmark = pytest.mark.usefixtures("photos")


def pixels(path):
    return load_picture(path).pixels


def changed_sides(path):
    changed = pixels(path) != pixels("group.png")
    return bool(changed[:, :512].any()), bool(changed[:, 512:].any())


@pytest.mark.parametrize(
    ("arguments", "method"),
    [
        ([], AUTO),
        (["--method", "nirkin"], "nirkin"),
        (
            ["--expression", "source", "--region", "eyes", "--skin", "source"],
            replace(AUTO, expression="source", region="eyes", skin="source"),
        ),
        (["--region", "mouth", "--strength", "0.5"], replace(AUTO, region="mouth", strength=0.5)),
    ],
)
def test_the_command_writes_what_python_gives(facegraft, arguments, method):
    assert facegraft("swap", "source.jpg", "target.jpg", "-o", "out.png", *arguments).code == 0
    assert np.array_equal(pixels("out.png"), swap("source.jpg", "target.jpg", method=method).pixels)


@pytest.mark.parametrize(
    ("face", "sides"), [("1", (True, False)), ("2", (False, True)), ("all", (True, True))]
)
def test_only_the_chosen_faces_change(facegraft, face, sides):
    facegraft("swap", "source.jpg", "group.png", "--face", face, "-o", "out.png")
    assert changed_sides("out.png") == sides


@pytest.mark.parametrize(
    "arguments",
    [
        "group.png --replace 1=group.png:2 --replace 2=target.jpg",
        "group.png group.png --source-face 2 --face 1 --replace 2=target.jpg",
    ],
)
def test_several_people_go_into_one_photo(facegraft, arguments):
    facegraft("swap", *arguments.split(), "-o", "out.png")
    expected = replace_faces("group.png", {1: analyze("group.png", face=2), 2: "target.jpg"})
    assert np.array_equal(pixels("out.png"), expected.pixels)


def test_masks_reach_the_swap(facegraft):
    for name in ("source", "target"):
        mask = np.full(pixels(f"{name}.jpg").shape[:2], 255, np.uint8)
        mask[:, :235] = 0
        Image.fromarray(mask).save(f"{name}-mask.png")
    masks = ["--source-mask", "source-mask.png", "--target-mask", "target-mask.png"]
    facegraft("swap", "source.jpg", "target.jpg", *masks, "-o", "out.png")
    expected = swap(
        "source.jpg", "target.jpg", source_mask="source-mask.png", target_mask="target-mask.png"
    )
    assert np.array_equal(pixels("out.png"), expected.pixels)


def test_match_picks_the_person(facegraft, shared):
    match = ["--match", "target.jpg", "--recognizer", shared / "judge/mobilefacenet.onnx"]
    facegraft("swap", "source.jpg", "group.png", *match, "-o", "out.png")
    assert changed_sides("out.png") == (True, False)


def test_a_visible_label_is_drawn_away_from_the_face(facegraft):
    facegraft("swap", "source.jpg", "target.jpg", "--visible-label", "-o", "out.png")
    assert (pixels("out.png") != pixels("target.jpg"))[400:].any()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1=a.jpg", Replacement(1, Path("a.jpg"))),
        ("12=a=b.jpg:3", Replacement(12, Path("a=b.jpg"), 3)),
        (r"2=C:\photos\a.jpg", Replacement(2, Path(r"C:\photos\a.jpg"))),
        (r"2=C:\photos\a.jpg:1", Replacement(2, Path(r"C:\photos\a.jpg"), 1)),
        ("1=at 10:30.jpg", Replacement(1, Path("at 10:30.jpg"))),
        ("1=scan:7", Replacement(1, Path("scan:7"))),
        ("1=~/a.jpg:2", Replacement(1, Path.home() / "a.jpg", 2)),
    ],
)
def test_replacements_are_parsed(text, expected):
    Path("scan:7").touch()
    assert parse_replacement(text) == expected


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("gone.jpg target.jpg -o out.png", 1, "gone.jpg"),
        ("source.jpg wall.png -o out.png", 1, "wall.png: no face"),
        ("source.jpg group.png --face 3 -o out.png", 1, "group.png"),
        ("source.jpg target.jpg -o source.jpg --force", 1, "source.jpg: is an input"),
        ("group.png --replace 1=source.jpg -o source.jpg --force", 1, "source.jpg: is an input"),
        ("gone.jpg target.jpg -o wall.png", 1, "wall.png"),
        ("source.jpg group.png --replace 1=source.jpg -o out.png", 1, "leave SOURCE out"),
        ("group.png --replace 1=source.jpg --replace 1=target.jpg -o out.png", 1, "face 1"),
        ("source.jpg target.jpg --c2pa-key key.pem -o out.png", 1, "--c2pa-certificate"),
        ("source.jpg target.jpg wall.png -o out.png", 1, "name a folder"),
        ("wall.png source.jpg target.jpg -o out", 1, "wall.png: no face"),
        ("source.jpg target.jpg --face 0 -o out.png", 2, "--face"),
        ("group.png --replace source.jpg -o out.png", 2, "N=PHOTO"),
        ("target.jpg -o out.png", 2, "SOURCE"),
        ("source.jpg target.jpg", 2, "-o OUT"),
    ],
)
def test_a_refusal_says_why_and_touches_no_file(facegraft, photos, arguments, code, words):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    run = facegraft("swap", *arguments.split())
    assert run.code == code
    assert words in run.errors[-1]
    assert {path: path.read_bytes() for path in photos.iterdir()} == before


def test_force_replaces_a_picture_that_is_not_ours(facegraft):
    assert facegraft("swap", "source.jpg", "target.jpg", "-o", "wall.png", "--force").code == 0
    assert pixels("wall.png").shape == pixels("target.jpg").shape


def test_failed_rows_are_named_and_the_others_finish(facegraft, photos, monkeypatch):
    Path("pairs.csv").write_text(
        "source,target,output\nsource.jpg,wall.png,out/1.png\nsource.jpg,target.jpg,out/2.png\n"
        "source.jpg\ntarget.jpg,source.jpg,out/4.png\n"
    )
    monkeypatch.chdir(photos.parent)
    code, out, errors = facegraft("swap", "--pairs", photos / "pairs.csv", "--workers", "1")
    assert (code, out.split(".")[0]) == (1, "2 done, 2 failed")
    assert [error.split(": ")[1] for error in errors] == ["pairs.csv line 2", "pairs.csv line 4"]
    assert sorted(path.name for path in (photos / "out").iterdir()) == ["2.png", "4.png"]


def test_a_repeated_source_is_analysed_once(facegraft, monkeypatch):
    from facegraft.jobs import sources as module

    analysed = []

    def counting(picture, **options):
        analysed.append(Path(picture.name).name)
        return analyze_itself(picture, **options)

    analyze_itself = module.analyze
    monkeypatch.setattr(module, "analyze", counting)
    rows = ["source.jpg,group.png", "target.jpg,group.png", "source.jpg,target.jpg"]
    Path("pairs.csv").write_text("\n".join(rows))
    assert facegraft("swap", "--pairs", "pairs.csv", "-o", "out", "--workers", "1").code == 0
    assert analysed == ["source.jpg", "target.jpg"]


def test_a_resumed_run_gives_the_pixels_of_an_unbroken_one(facegraft):
    Path("in/deep").mkdir(parents=True)
    names = ["a.jpg", "deep/b.jpg", "deep/c.jpg"]
    for name, sample in zip(names, ["target.jpg", "source.jpg", "target.jpg"], strict=True):
        shutil.copy(sample, f"in/{name}")
    command = ["swap", "source.jpg", "in", "-o", "out"]
    assert facegraft(*command, "--workers", "2").out.startswith("3 done.")
    unbroken = [pixels(f"out/{name}") for name in names]
    Path("out/deep/c.jpg").unlink()
    assert facegraft(*command, "--workers", "1").out.startswith("1 done, 2 skipped")
    assert all(
        map(np.array_equal, unbroken, (pixels(f"out/{name}") for name in names), strict=False)
    )
    assert facegraft(*command, "--workers", "1", "--method", "nirkin").out.startswith("3 done.")


def test_a_folder_of_sources_gives_a_folder_each(facegraft):
    Path("people").mkdir()
    shutil.copy("source.jpg", "people/grace.jpg")
    assert facegraft("swap", "people", "target.jpg", "-o", "out").code == 0
    assert Path("out/grace/target.jpg").is_file()
