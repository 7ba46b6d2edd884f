"""How well customers recognise themselves in stored hairstyles, and how long one takes at 1 MP."""

import argparse
import random
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import SHARED
from facegraft import add_hairstyle, analyze, load_hairstyle, load_picture, try_on
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import load_recognizer

# The customer's photo, the style's, and the photo of the customer that the result is compared with.
CASES = (
    ("neutral_front", "neutral_front", "smiling_front"),
    ("smiling_front", "neutral_front", "neutral_front"),
    ("neutral_front", "neutral_left_3quarter", "smiling_front"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--people", type=int, default=40)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    london = arguments.shared / "data/london"
    judge = load_recognizer(arguments.shared / "judge/mobilefacenet.onnx")

    def embed(picture):
        pixels = load_picture(picture).pixels
        face = find_main_face(pixels)
        return judge.embed(pixels, face) if face else np.zeros(judge.dimensions)

    names = sorted(path.name for path in (london / "neutral_front").iterdir())
    names = random.Random(0).sample(names, arguments.people)
    for own, style, other in CASES:
        cosines = []
        for customer, model in zip(names, names[1:] + names[:1], strict=True):
            photo, known = london / own / customer, embed(london / other / customer)
            (result,) = try_on(photo, london / style / model)
            cosines.append((embed(result) @ known, embed(photo) @ known))
        after, before = np.mean(cosines, axis=0)
        print(f"{own} in {style}: cosine {after:.3f} to {other} ({before:.3f} untouched)")

    with tempfile.TemporaryDirectory() as folder:
        customer, *styles = (
            cv2.resize(load_picture(path).pixels, (1000, 1000), interpolation=cv2.INTER_AREA)
            for path in sorted((london / "full_size").iterdir())[:9]
        )
        customer, times = analyze(customer), []
        for number, photo in enumerate(styles):
            add_hairstyle([photo], str(number), folder)
            marks = [time.process_time()]
            style = load_hairstyle(Path(folder, f"{number}.hairstyle"))
            marks.append(time.process_time())
            (result,) = try_on(customer, style)
            marks.append(time.process_time())
            result.save(Path(folder, "result.jpg"))
            times.append(np.diff([*marks, time.process_time()]))
        load, draw, save = np.median(times, axis=0) * 1000
        print(f"at 1 MP: {load:.0f} ms to load, {draw:.0f} to draw and {save:.0f} to save")


if __name__ == "__main__":
    main()
