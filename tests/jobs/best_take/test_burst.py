import cv2
import numpy as np
import pytest
from PIL import Image
from psd_tools import PSDImage

from facegraft.cli import invoke
from facegraft.errors import FacegraftError
from facegraft.jobs.best_take.burst import Burst, best_take
from facegraft.jobs.best_take.choosing import choose
from facegraft.jobs.best_take.eyes import Eyes
from facegraft.media.reading import load_picture
from facegraft.media.video.reading import open_video
from facegraft.perception.crops import crop, square_around
from facegraft.perception.faces import find_faces, find_main_face
from tests.actors import ASTRONAUT, HOPPER, stage

SIDE = 256
FRAMES = {
    "portrait-720p.mp4": {10: "ann shut", 58: "ann open"},
    "acting.mp4": {0: "bea open", 58: "bea shut", 204: "bea aside"},
}


@pytest.fixture(scope="module")
def shot(shared):
    """Lays heads side by side: those of FRAMES, and London's, such as "009 smiling"."""

    def head(pixels):
        return crop(pixels, square_around(find_main_face(pixels), 1.7), SIDE)

    heads = {}
    for clip, names in FRAMES.items():
        for frame in open_video(shared / "data/videos" / clip).frames():
            if frame.index in names:
                heads[names[frame.index]] = head(frame.picture.pixels)

    def named(name):
        if name not in heads:
            who, mood = name.split()
            heads[name] = head(load_picture(shared / f"data/london/{mood}_front/{who}.jpg").pixels)
        return heads[name]

    return lambda *names: np.hstack([named(name) for name in names])


def openings(pixels):
    """The gap between the lids of each face, in widths of the eye."""
    faces = [face.points_px for face in find_faces(pixels)]
    return [np.linalg.norm(p[159] - p[145]) / np.linalg.norm(p[33] - p[133]) for p in faces]


def test_blinks_are_opened_from_the_same_person_wherever_they_stand(shot):
    first = shot("ann shut", "bea shut", "009 smiling")
    result = best_take([first, shot("bea open", "009 neutral", "ann open")], base=1)
    assert [(take.fault, take.photo) for take in result.takes] == [("blinks", 2)] * 2 + [
        (None,) * 2
    ]
    assert max(openings(first)[:2]) < 0.15
    assert min(openings(result.picture.pixels)) > 0.22
    changed = (result.picture.pixels != first).any(axis=2)
    assert not changed[:, 2 * SIDE :].any()
    assert not changed[SIDE * 5 // 8 :].any(), "the mouths stay"


def test_the_base_is_the_sharp_shot_with_the_least_to_mend(shot):
    good = shot("ann open", "bea aside")
    blurred = cv2.GaussianBlur(shot("ann open", "bea open"), (0, 0), 2.5)
    burst = Burst([shot("ann shut", "bea shut"), blurred, good, shot("ann shut", "bea open")])
    assert burst.plan().base in (3, 4)
    take = burst.plan(base=3).takes[1]
    assert (take.fault, take.photo) == ("looks away", 4)


@pytest.mark.parametrize(("who", "lookalike"), [("009", "019"), ("012", "138"), ("062", "126")])
def test_a_lookalike_in_the_same_place_is_not_the_person(shot, who, lookalike):
    burst = Burst([shot(f"{who} neutral"), shot(f"{lookalike} neutral"), shot(f"{who} smiling")])
    assert burst.plan(base=1).takes[0].shown_in == {3: 1}
    with pytest.raises(FacegraftError, match="nobody here is surely face 1"):
        burst.plan(base=1, takes={1: 2})


@pytest.mark.parametrize("who", ["107", "130"])
def test_hair_and_colours_pair_a_face_that_a_broad_smile_changes(shot, who):
    burst = Burst([shot(f"{who} neutral"), shot(f"{who} smiling")])
    assert burst.plan(base=1).takes[0].shown_in == {2: 1}


def test_a_blink_that_stays_is_worse_in_a_base_than_an_unknown_face(shot):
    blinking = shot("ann shut", "009 neutral")
    assert Burst([blinking, shot("bea open", "009 neutral"), blinking]).plan().base == 2


def test_the_command_says_what_it_took_and_can_be_overruled(shot, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, second = shot("ann shut", "009 neutral"), shot("ann open", "009 smiling")
    Image.fromarray(first).save("a.png")
    Image.fromarray(second).save("b.png")
    command = ["best-take", "a.png", "b.png", "-o", "out.png", "--base", "1"]
    assert invoke(command) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Base: photo 1, a.png",
        "Face 1 blinks, and gets the eyes from photo 2, b.png",
        "Face 2 stays",
    ]
    assert invoke([*command, "--take", "1=1", "--take", "2=./b.png"]) == 0
    with Image.open("out.png") as image:
        result = np.array(image)
        assert b"digitalsourcetype/composite" in image.info["xmp"]
    assert (result[:, :SIDE] == first[:, :SIDE]).all()
    lips = [np.ptp(find_faces(p)[1].points_px[[13, 14], 1]) for p in (first, second, result)]
    assert abs(lips[2] - lips[1]) < abs(lips[2] - lips[0]) / 2


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("a.png", "2 to 30 photos"),
        ("a.png b.png --base 3", "no photo 3"),
        ("a.png b.png --base 0", "no photo 0"),
        ("a.png b.png --take 3=2", "has no face 3"),
        ("a.png b.png --take 1=c.png", "not one of the photos"),
        ("a.png b.png --take 1=2 --take 1=1", "taken twice"),
        ("a.png wall.png --base 2", "no face found"),
        ("a.png missing.png", "missing.png"),
        ("a.png b.png -o b.png --force", "is an input"),
    ],
)
def test_bad_input_gets_one_line(arguments, told, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, x in (("a.png", 80), ("b.png", 84)):
        Image.fromarray(stage((ASTRONAUT, x), (HOPPER, 240))).save(name)
    Image.fromarray(stage()).save("wall.png")
    assert invoke(["best-take", "-o", "out.png", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert told in line
    assert not (tmp_path / "out.png").exists()


def eyes(left, right=None, *, sideways_deg=0, yaw_deg=0, mouth=0.35, are_seen=True):
    return Eyes(np.array([left, right or left]), sideways_deg, 0, yaw_deg, 0, mouth, 0.5, are_seen)


@pytest.mark.parametrize(
    ("own", "other", "choice"),
    [
        (eyes(0.15), eyes(0.17), (None, None)),
        (eyes(0.24), eyes(0.45), (None, None)),
        (eyes(0.18, mouth=0.42), eyes(0.3), (None, None)),
        (eyes(0.18), eyes(0.3), ("blinks", 2)),
        (eyes(0.3, 0.1), eyes(0.3), ("blinks", 2)),
        (eyes(0.05), eyes(0.07), ("blinks", None)),
        (eyes(0.05), eyes(0.3, are_seen=False), ("blinks", None)),
        (eyes(0.05), eyes(0.3, yaw_deg=45), ("blinks", None)),
        (eyes(0.3, sideways_deg=30), eyes(0.3, sideways_deg=28), (None, None)),
        (eyes(0.3, yaw_deg=25), eyes(0.3), ("looks away", None)),
        (eyes(0.3, yaw_deg=25), eyes(0.3, yaw_deg=20, sideways_deg=-20), ("looks away", 2)),
    ],
    ids=[
        "narrow",
        "stare",
        "laugh",
        "half",
        "wink",
        "shut",
        "hidden",
        "profile",
        "posed",
        "turned",
        "turned back",
    ],
)
def test_only_better_eyes_are_taken(own, other, choice):
    assert choose(own, {2: other}) == choice


def test_a_psd_has_what_was_taken_on_a_layer_of_its_own(tmp_path):
    photos = [stage((HOPPER, 100)), stage((HOPPER, 104))]
    best_take(photos, base=1, takes={1: 2}, region="eyes").picture.save(tmp_path / "out.psd")
    original, *_, face = PSDImage.open(tmp_path / "out.psd")
    np.testing.assert_array_equal(original.topil().convert("RGB"), photos[0])
    assert (face.name, face.has_mask()) == ("Face", True)
