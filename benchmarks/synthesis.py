"""How well and how fast analysis by synthesis fits: on rendered faces, and on close selfies.

Run it as `python -m benchmarks.synthesis`, on one thread.
"""

import argparse
import time

import cv2
import numpy as np

from benchmarks.measuring import SHARED
from facegraft.pipeline.analyze import analyze
from tests.rendered import angle_deg, random_face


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=100, help="how many faces to render")
    cv2.setNumThreads(1)
    rendered_faces(parser.parse_args().faces)
    distances()


if __name__ == "__main__":
    main()
