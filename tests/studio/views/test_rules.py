"""Random edits, undos and cancels, some of them while the work of the last is still waiting."""

from random import Random

import numpy as np
import pytest

from facegraft.media.reading import decode_picture
from facegraft.studio.pictures import data_url
from tests.studio.driving import decoded, difference, pixels_of

ROUNDS = 20
MOST_LEVELS = 8
"""Between two JPEGs of pictures that differ only by rounding."""


def press(page, name):
    if page.can_click(name):
        page.click(name)


def play(page, random, edits, check=lambda _: None):
    """After each round the picture is marked or is the download. Undo leads all the way back."""
    history, first = page.view.history, decode_picture(page.download()).pixels
    start = len(history.past)

    def undo():
        if len(history.past) > start:
            page.click("Undo")

    for _ in range(ROUNDS):
        with page.held():
            for action in random.choices(
                [*edits, undo, lambda: press(page, "Redo")], k=random.randint(1, 2)
            ):
                action()
            if random.random() < 0.3:
                page.cancel()
        if "Out of date" in page.text:
            page.click("Draw it again")
        assert "Out of date" not in page.text
        if page.can_click("Download"):
            download = decode_picture(page.download())
            assert np.abs(page.pixels() - decoded(data_url(download))).max() <= MOST_LEVELS
            check(download.pixels)
    assert len(history.past) > start + 3
    with page.held():
        while len(history.past) > start:
            undo()
    assert np.array_equal(decode_picture(page.download()).pixels, first)


@pytest.mark.parametrize("seed", range(2))
def test_swap(page, photos, seed):
    random = Random(seed)
    page.go("Swap").drop("Source file", photos["pair"])
    page.drop("Target file", photos["pair"])

    def paint():
        page.go("Correct").choose("Photo", "target")
        if page.state.face:
            page.choose("Tool", "Occluder")
            page.point("stroke", points=[[random.randint(480, 600), 250], [540, 300]])
        else:  # A photo without a face is waiting for one to be placed.
            press(page, "Cancel")
        page.go("Swap")

    edits = [
        lambda: page.click(f"Target face {random.randint(1, len(page.state.target.faces))}"),
        lambda: page.click(f"Source face {random.randint(1, len(page.state.tray))}"),
        lambda: page.point("mark", number=random.randint(1, 2)),
        lambda: page.choose("Skin", random.choice(["source", "target"])),
        lambda: page.choose("Method", random.choice(["auto", "nirkin"])),
        lambda: page.choose("Region", random.choice(["face", "eyes"])),
        lambda: page.drop("Source file", photos[random.choice(["hopper", "wall"])]),
        lambda: page.drop("Target file", photos[random.choice(["pair", "wall"])]),
        lambda: press(page, "Remove this source"),
        paint,
    ]
    play(page, random, edits)


@pytest.mark.parametrize("seed", range(2))
def test_anonymize(page, photos, seed):
    random, original = Random(seed), pixels_of(photos["pair"])
    page.go("Anonymize").drop("Photos to anonymize", photos["pair"])
    boxes = (112, 68, 218, 182), (90, 40, 660, 350), (20, 290, 80, 350), (440, 120, 650, 350)

    def decide():
        status = random.choice(["replaced", "covered", "spared", "spared"])
        page.choose(f"Face {random.randint(1, 2)}", status)

    def is_bare_only_if_listed_so(pixels):
        for number, face in enumerate([np.s_[90:160, 135:195], np.s_[210:300, 500:590]], 1):
            is_bare = difference(pixels[face], original[face]) < 1
            assert is_bare == (f"Face {number}: spared" in page.text)

    edits = [
        decide,
        decide,
        lambda: page.point("box", box=random.choice(boxes)),
        lambda: page.point("mark", number=random.randint(1, 4)),
        lambda: page.choose("Style", random.choice(["replace", "blur", "solid"])),
    ]
    play(page, random, edits, is_bare_only_if_listed_so)
