"""How well and how fast analysis by synthesis fits: on rendered faces, and across a turn.

Run it as `python -m benchmarks.synthesis`, on one thread.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from facegraft.evaluation.appearance import light_error
from facegraft.jobs.swap import swap
from facegraft.perception.recognition import load_recognizer
from facegraft.pipeline.analyze import analyze, locate
from tests.rendered import angle_deg, random_face

SHARED = Path(__file__).resolve().parents[2] / "shared"
TURNS = {
    "three-quarter onto front": ("neutral_left_3quarter", "neutral_front"),
    "front onto three-quarter": ("neutral_front", "neutral_right_3quarter"),
    "side onto other side": ("neutral_left_3quarter", "neutral_right_3quarter"),
}
PEOPLE = 20


def rendered_faces(count: int) -> None:
    rows = []
    for seed in range(1000, 1000 + count):
        picture, true, phong = random_face(seed)
        start = time.process_time()
        scene = analyze(picture, method="blanz").scene
        took_ms = 1000 * (time.process_time() - start)
        assert scene.phong
        poses = [each.geometry.pose for each in (scene, analyze(picture))]
        errors = [angle_deg(pose.rotation, true.pose.rotation) for pose in poses]
        rows.append([angle_deg(scene.phong.direction, phong.direction), *errors, took_ms])
    names = "light, deg", "pose, deg", "pose of auto, deg", "time, ms"
    for name, values, goal in zip(names, np.array(rows).T, (10, 2, 2, 500), strict=True):
        middle, worst, within = np.median(values), values.max(), np.mean(values <= goal)
        print(f"{name}: median {middle:.1f}, worst {worst:.1f}, {within:.0%} within {goal}")


def distances() -> None:
    for path in sorted((SHARED / "data" / "one-person").glob("*cm.jpg")):
        distance_mm = analyze(path, method="blanz").geometry.pose.translation_mm[2]
        print(f"{path.name}: {distance_mm / 10:.0f} cm")


def turns() -> None:
    judge, london = load_recognizer(SHARED / "judge" / "mobilefacenet.onnx"), SHARED / "data/london"
    names = sorted(path.name for path in (london / "neutral_front").iterdir())[2::4][:PEOPLE]
    others = [analyze(london / "smiling_front" / name) for name in names]
    gallery = np.array([judge.embed(other.picture.pixels, other.landmarks) for other in others])
    for turn, views in TURNS.items():
        sources, targets = (
            [analyze(london / view / name, method="blanz") for name in names] for view in views
        )
        rows = []
        for index, source in enumerate(sources):
            target = targets[index - 1]
            result = swap(source, target, method="blanz")
            cosines = gallery @ judge.embed(result.pixels, locate(result))
            light = light_error(target.picture.pixels, result.pixels, target.landmarks)
            rows.append([cosines[index], cosines.argmax() == index, light])
        cosine, first, light = np.mean(rows, axis=0)
        print(f"{turn}: cosine {cosine:.2f}, named first {first:.0%}, light {light:.1f} L*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=100, help="how many faces to render")
    cv2.setNumThreads(1)
    rendered_faces(parser.parse_args().faces)
    distances()
    turns()


if __name__ == "__main__":
    main()
