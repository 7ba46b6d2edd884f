"""Whether several photos of a person give a better face than one.

Each face goes through a .face file onto a stranger, from the front and from the side. The judge
compares the result with a photo that the face was not made from: in london the smiling front one.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.measuring import SHARED
from facegraft import analyze, load_face, reconstruct, swap
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import load_recognizer
from facegraft.storage.face_file import encode_face

FRONT, LEFT, RIGHT = "neutral_front", "neutral_left_3quarter", "neutral_right_3quarter"
SETS = {
    "front": [FRONT],
    "one side": [LEFT],
    "both sides": [LEFT, RIGHT],
    "front and both sides": [FRONT, LEFT, RIGHT],
}


def lfw_sets(shared: Path, count: int) -> list[tuple[list[Path], Path]]:
    """Four photos of each of some people, and a stranger's."""
    people = [sorted(each.iterdir()) for each in sorted((shared / "data/lfw/images").iterdir())]
    people = random.Random(0).sample([photos[:4] for photos in people if len(photos) >= 4], count)
    return [(photos, people[index - 1][0]) for index, photos in enumerate(people)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--people", type=int, default=20)
    arguments = parser.parse_args()
    london = arguments.shared / "data/london"
    judge = load_recognizer(arguments.shared / "judge/mobilefacenet.onnx")
    names = sorted(path.name for path in (london / FRONT).iterdir())
    names = random.Random(0).sample(names, arguments.people)
    cosines = {}
    for person, stranger in zip(names, names[1:] + names[:1], strict=True):
        other = analyze(london / "smiling_front" / person)
        known = judge.embed(other.picture.pixels, other.landmarks)
        views = {view: analyze(london / view / person) for view in (FRONT, LEFT, RIGHT)}
        hosts = [analyze(london / view / stranger) for view in (FRONT, RIGHT)]
        sources = {"the front photo itself": views[FRONT]}
        for name, chosen in SETS.items():
            sources[name] = load_face(encode_face(reconstruct([views[view] for view in chosen])))
        for name, source in sources.items():
            results = [swap(source, host).pixels for host in hosts]
            row = [judge.embed(pixels, find_main_face(pixels)) @ known for pixels in results]
            cosines.setdefault(name, []).append(row)
    for photos, host in lfw_sets(arguments.shared, arguments.people):
        other, *views = map(analyze, photos)
        known, host = judge.embed(other.picture.pixels, other.landmarks), analyze(host)
        for name, chosen in (*(("LFW, one", [view]) for view in views), ("LFW, three", views)):
            pixels = swap(reconstruct(chosen), host).pixels
            cosines.setdefault(name, []).append(
                [judge.embed(pixels, find_main_face(pixels)) @ known]
            )
    print(f"{'made from':<24}{'onto front':>11}{'onto side':>11}")
    for name, rows in cosines.items():
        print(f"{name:<24}" + "".join(f"{each:>11.3f}" for each in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
