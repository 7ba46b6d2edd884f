import logging

import numpy as np
import pytest
from PIL import Image, ImageSequence

import facegraft
from facegraft.cli import invoke
from tests.actors import ASTRONAUT, HOPPER, change_at, head, stage


def write(path, frames):
    first, *others = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=others, duration=120, lossless=True)
    return path


def read(path):
    with Image.open(path) as image:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def changed(before, after, *xs):
    return [bool(change_at(before, after, x) > 3) for x in xs]


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".tif"])
def test_the_command_swaps_every_frame_that_has_a_face(tmp_path, caplog, suffix):
    caplog.set_level(logging.INFO, "facegraft")
    places = [100, 120, 140, 140]
    frames = [stage((HOPPER, 100)), stage((HOPPER, 120)), stage(), stage((HOPPER, 140))]
    target, output = write(tmp_path / f"in{suffix}", frames), tmp_path / f"out{suffix}"
    Image.fromarray(head(ASTRONAUT)).save(tmp_path / "source.png")
    facegraft.swap_file(tmp_path / "source.png", target, output)
    changes = map(changed, read(target), read(output), places, strict=False)
    assert [each for (each,) in changes] == [True, True, False, True]
    assert "1 of the 4" in caplog.text


def test_an_animation_keeps_to_the_person_who_was_chosen(tmp_path):
    """The other becomes face 1 and the main face, once the first has left."""
    frames = [stage((HOPPER, 70), (ASTRONAUT, 230)), stage((ASTRONAUT, 200))]
    frames.append(stage((HOPPER, 60), (ASTRONAUT, 180)))
    result = facegraft.swap(head(ASTRONAUT), write(tmp_path / "in.webp", frames), face=1)
    places = [(70, 230), (200,), (60, 180)]
    changes = [changed(frames[n], result.frames[n].pixels, *places[n]) for n in range(3)]
    assert changes == [[True, False], [False], [True, False]]


def test_an_animation_without_the_face_is_an_error(tmp_path):
    target = write(tmp_path / "in.gif", [stage((HOPPER, 100)), stage((HOPPER, 110))])
    with pytest.raises(facegraft.NoFaceError, match=r"in\.gif: has no face 2"):
        facegraft.swap(head(ASTRONAUT), target.open("rb"), face=2)


def test_a_folders_gif_and_bmp_are_swapped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "in").mkdir()
    write(folder / "a.gif", [stage((HOPPER, 100)), stage((HOPPER, 110))])
    for name in "b.bmp", "c.bmp", "c.png":
        Image.fromarray(stage((HOPPER, 100))).save(folder / name)
    Image.fromarray(head(ASTRONAUT)).save("source.png")
    assert invoke(["swap", "source.png", "in", "-o", "out", "--workers", "1"]) == 0
    counts = {path.name: len(read(path)) for path in (tmp_path / "out").glob("[!.]*")}
    assert counts == {"a.gif": 2, "b.png": 1, "c.bmp.png": 1, "c.png": 1}
