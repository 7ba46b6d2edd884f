from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

import facegraft
from facegraft.cli import invoke
from facegraft.errors import InputError
from tests.actors import ASTRONAUT, HOPPER, change_at, stage


def write(path, frames, duration=120):
    first, *others = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=others, duration=duration, lossless=True)
    return path


def read(path):
    with Image.open(path) as image:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def hidden(path, x, **options):
    """For each frame, whether the place of a face at `x` changed."""
    result = facegraft.anonymize(path, search="bundled", style="solid", **options).picture
    pairs = zip(read(path), result.frames, strict=True)
    return [bool(change_at(before, after.pixels, x) > 3) for before, after in pairs]


@pytest.mark.parametrize("suffix", [".gif", ".tif"])
def test_the_command_hides_a_face_that_the_first_frame_lacks(tmp_path, suffix):
    frames = [stage(), stage((HOPPER, 100)), stage((HOPPER, 110))]
    original, output = write(tmp_path / f"in{suffix}", frames), tmp_path / f"out{suffix}"
    assert invoke(["anonymize", str(original), "-o", str(output), "--search", "bundled"]) == 0
    changes = [change_at(*pair, 105) for pair in zip(read(original), read(output), strict=True)]
    assert changes[0] == 0
    assert min(changes[1:]) > 3


def test_a_person_keeps_one_stranger_in_an_animation_but_not_over_pages(tmp_path):
    """The frames differ by one level, which is enough to draw another stranger."""
    frames = [stage((ASTRONAUT, 100)), stage((ASTRONAUT, 100)) ^ 1]
    animation, pages = (
        facegraft.anonymize(write(tmp_path / name, frames), search="bundled")
        for name in ("in.webp", "in.tif")
    )
    moved, paged = (
        change_at(*(frame.pixels for frame in each.picture.frames), 100)
        for each in (animation, pages)
    )
    assert moved < paged / 2
    assert [(face.status, face.track) for face in animation.faces] == [("replaced", 1)]
    assert [face.frame for face in pages.faces] == [0, 1]


@pytest.mark.parametrize(("duration", "is_bridged"), [(100, True), (2000, False)])
def test_a_face_that_is_lost_for_a_moment_stays_hidden(tmp_path, duration, is_bridged):
    frames = [stage((HOPPER, 100)), stage(), stage((HOPPER, 104))]
    assert hidden(write(tmp_path / "in.webp", frames, duration), 100) == [True, is_bridged, True]


def test_a_correction_holds_in_its_frames_alone(tmp_path):
    path = write(tmp_path / "in.tif", [stage((HOPPER, 100)), *[stage((ASTRONAUT, 100))] * 2])
    spare = facegraft.Correction((60, 30, 140, 120), "spare")
    assert hidden(path, 100, corrections=[spare]) == [False, True, True]
    later = replace(spare, first_frame=1, last_frame=2)
    assert hidden(path, 100, corrections=[later]) == [True, False, False]
    cover = facegraft.Correction((220, 30, 300, 120), "cover", first_frame=1)
    assert hidden(path, 260, corrections=[cover]) == [False, True, True]
    with pytest.raises(InputError, match="has no frame 3"):
        hidden(path, 100, corrections=[replace(cover, first_frame=3)])


def test_the_audit_shows_the_page_that_has_the_face(tmp_path):
    original = str(write(tmp_path / "in.tif", [stage(), stage((HOPPER, 100))[:130]]))
    output, report = str(tmp_path / "out.tif"), tmp_path / "report"
    assert invoke(["anonymize", original, "-o", output, "--search", "bundled"]) == 0
    assert invoke(["audit", original, output, "-o", str(report)]) == 0
    pages = "".join(page.read_text("utf-8") for page in report.rglob("*.html"))
    assert "Before, frame 1: 320 x 130 px" in pages
