"""Whether `best-take` opens every blink and mixes up nobody, on bursts of heads side by side.

    python -m benchmarks.best_take [--count 20] [--sheet FILE.png]

A burst has three shots of two people from the clips and three of London's sitters. Each person of
a clip blinks in one or two shots, and the open frames are drawn from the second around the blink.
In every second burst people change places, and in every fourth a sitter gives way to another.
"""

import argparse
import random
import re
import time
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measuring import SHARED
from facegraft.arrays import Pixels
from facegraft.jobs.best_take.burst import Burst
from facegraft.jobs.best_take.eyes import Eyes
from facegraft.jobs.best_take.pairing import Signature, pair_faces
from facegraft.media.reading import load_picture
from facegraft.media.video.reading import open_video
from facegraft.perception.crops import Square, crop, square_around
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.pipeline.analyze import analyze

CLIPS = "acting.mp4", "portrait-720p.mp4", "turning.mp4"
SIDE_PX, SHOTS, NEAR_FRAMES = 288, 3, 30
# The gap between the lids, in widths of the eye. The landmarks label the frames.
SHUT, OPEN, OPENED = 0.13, 0.26, 0.2


def head(pixels: Pixels) -> tuple[Pixels, float]:
    """An upright square around the main face, and how open its eyes are."""
    face = find_main_face(pixels)
    assert face
    square = square_around(face, 1.8)
    opening = float(Eyes.of(analyze(pixels, face=face)).openings.mean())
    return crop(pixels, Square(square.centre_px, square.side_px), SIDE_PX), opening


@cache
def blinks(clip: str) -> list[tuple[Pixels, list[Pixels]]]:
    """Each frame with shut eyes, and the frames near it with open ones."""
    frames = open_video(SHARED / "data/videos" / clip).frames()
    heads = {each.index: head(each.picture.pixels) for each in frames if each.index % 2 == 0}
    opened = {index: pixels for index, (pixels, opening) in heads.items() if opening > OPEN}
    found = [
        (pixels, [each for at, each in opened.items() if abs(at - index) <= NEAR_FRAMES])
        for index, (pixels, opening) in heads.items()
        if opening < SHUT
    ]
    return [(shut, near) for shut, near in found if near]


def sitter(who: str, chance: random.Random) -> tuple[str, Pixels, bool]:
    mood = chance.choice(("neutral", "smiling"))
    return who, head(load_picture(SHARED / f"data/london/{mood}_front/{who}").pixels)[0], False


def make_burst(number: int) -> list[list[tuple[str, Pixels, bool]]]:
    """For each shot and place: who it is, their head, and whether they blink."""
    chance = random.Random(number)
    names = sorted(path.name for path in (SHARED / "data/london/neutral_front").iterdir())
    *sitters, newcomer = chance.sample(names, 4)
    shots = [[sitter(who, chance) for who in sitters] for _ in range(SHOTS)]
    if number % 4 == 0:
        shots[-1][0] = sitter(newcomer, chance)
    for place, clip in enumerate(chance.sample(CLIPS, 2)):
        shut, near = chance.choice(blinks(clip))
        # Somebody blinks in every shot, so that no choice of base avoids the work.
        for index, shot in enumerate(shots):
            is_shut = index % 2 == place
            shot.insert(2 * place + 1, (clip, shut if is_shut else chance.choice(near), is_shut))
    if number % 2:
        chance.shuffle(shots[1])
    return shots


def strangers() -> dict[str, list[tuple[str, Path]]]:
    """Photos with who is in each. Pointing'04 has one room, and London one studio."""
    data = SHARED / "data"
    near_frontal = re.compile(r"person\d\d1\d\d([+-](0|15)){2}")
    pointing = [path for path in data.glob("pointing04/*.jpg") if near_frontal.fullmatch(path.stem)]
    return {
        "Pointing'04": [(path.name[:8], path) for path in pointing],
        "London": [(path.stem, path) for path in data.glob("london/*_left_3quarter/*.jpg")],
        "portraits": [(path.stem, path) for path in sorted(data.glob("portraits/*/*.jpg"))[:120]],
    }


def strangers_paired(photos: list[tuple[str, Path]]) -> tuple[int, int]:
    """Of two people who take one place in turn, how many pass for one; and of all."""
    faces = [(who, Signature.of(analyze(path))) for who, path in photos]
    pairs = [(a, b) for (who, a), (other, b) in combinations(faces, 2) if who != other]
    return sum(bool(pair_faces([a], [b])) for a, b in pairs), len(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--sheet", type=Path, help="Write each blink above its result.")
    arguments = parser.parse_args()
    counts, pairs, seconds = Counter[str](), [], []
    for shots in map(make_burst, range(arguments.count)):
        photos = [np.hstack([pixels for _, pixels, _ in shot]) for shot in shots]
        started = time.process_time()
        burst = Burst(photos)
        burst.draw(own_choice := burst.plan())
        seconds.append(time.process_time() - started)
        for base, shot in enumerate(shots, 1):
            plan = burst.plan(base=base)
            result = burst.draw(plan)
            faces = find_faces(result.pixels)
            for place, (take, face, (who, before, is_shut)) in enumerate(
                zip(plan.takes, faces, shot, strict=True)
            ):
                for other, found in take.shown_in.items():
                    counts["Pairs made"] += 1
                    counts["Pairs of two people"] += shots[other - 1][found - 1][0] != who
                counts["Pairs to make"] += sum(who == e[0] for each in shots for e in each) - 1
                if not is_shut:
                    counts["Sitters changed"] += bool(take.photo) and who not in CLIPS
                    continue
                is_open = Eyes.of(analyze(result, face=face)).openings.mean() > OPENED
                for bases in ("any", "its own")[: 1 + (base == own_choice.base)]:
                    counts[f"Blinks in {bases} base"] += 1
                    counts[f"Blinks opened in {bases} base"] += int(is_open)
                after = result.pixels[:, place * SIDE_PX : (place + 1) * SIDE_PX]
                pairs.append(np.vstack([before[60:210, 70:220], after[60:210, 70:220]]))
    for name, count in sorted(counts.items()):
        print(f"| {name} | {count} |")
    print(f"| CPU seconds a burst, median | {np.median(seconds):.2f} |")
    for name, named in strangers().items():
        print("| Strangers paired, {} | {} of {} |".format(name, *strangers_paired(named)))
    if arguments.sheet:
        rows = [np.hstack(pairs[at : at + 10]) for at in range(0, len(pairs) - 9, 10)]
        Image.fromarray(np.vstack(rows)).save(arguments.sheet)


if __name__ == "__main__":
    main()
