"""Verification of turned probes, without and with front views, at 1% false accepts.

The judge is aligned by the 2D baseline's dlib, which like the paper's recognisers was built for
front views, and again by facegraft's own landmarks.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import SHARED, baseline_python
from facegraft import NoFaceError, frontalize, load_picture
from facegraft.evaluation.frontal import rates_by_angle, score
from facegraft.evaluation.frontal_files import Photo
from facegraft.model.landmarks import LEFT_EYE, RIGHT_EYE, Landmarks
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import load_recognizer
from facegraft.training.transfer.photos import held_out_sitters


def london(data: Path) -> tuple[list[Photo], list[Photo]]:
    gallery = [Photo(path, path.stem) for path in sorted(data.glob("london/neutral_front/*.jpg"))]
    held_out = held_out_sitters(data)
    paths = [path for path in sorted(data.glob("london/*_3quarter/*.jpg")) if path.name in held_out]
    return gallery, [Photo(p, p.stem, f"london, {p.parent.name.split('_')[0]}") for p in paths]


def pointing04(data: Path) -> tuple[list[Photo], list[Photo]]:
    """The gallery is the first series' front view; the probes are of both series."""
    gallery = [Photo(p, p.stem[:8]) for p in sorted(data.glob("pointing04/person??1??+0+0.jpg"))]
    probes = [
        Photo(path, path.stem[:8], f"pointing04, pan {pan}")
        for pan in (45, 60)
        for path in sorted(data.glob(f"pointing04/*[+-]{pan}.jpg"))
    ]
    return gallery, probes


class Judge:
    def __init__(self, python: Path, shared: Path, folder: Path) -> None:
        self.recognizer = load_recognizer(shared / "judge/mobilefacenet.onnx")
        self.file = folder / "front.tif"
        command = [
            python,
            Path(__file__).with_name("dlib_points.py"),
            shared / "tools/baseline_swap.py",
        ]
        self.dlib = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def embed(self, path: Path) -> np.ndarray:
        """(2, dimensions): aligned by dlib and by facegraft, and zeros where no face is found."""
        print(path, file=self.dlib.stdin, flush=True)
        pixels = load_picture(path).pixels
        faces = [find_main_face(pixels), None]
        if five := json.loads(self.dlib.stdout.readline()):
            points = np.zeros((478, 3), np.float32)
            for indices, point in zip(
                (LEFT_EYE.ravel(), RIGHT_EYE.ravel(), 4, 61, 291), five, strict=True
            ):
                points[indices, :2] = point
            faces[1] = Landmarks(points)
        none = np.zeros(self.recognizer.dimensions)
        return np.array([self.recognizer.embed(pixels, f) if f else none for f in faces[::-1]])

    def embed_front_view(self, path: Path) -> np.ndarray:
        try:
            frontalize(path).save(self.file)
        except NoFaceError:
            return np.zeros((2, self.recognizer.dimensions))
        return self.embed(self.file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth probe")
    arguments = parser.parse_args()
    print(f"{'aligned by':<11}{'probes':<24}{'count':>6}{'without':>9}{'with':>7}")
    with tempfile.TemporaryDirectory() as folder:
        judge = Judge(baseline_python(), arguments.shared, Path(folder))
        misses = np.zeros((2, 2))
        for gallery, probes in (each(arguments.shared / "data") for each in (london, pointing04)):
            probes = probes[:: arguments.every]
            enrolled = np.array([judge.embed(photo.path) for photo in gallery])
            plain = np.array([judge.embed(photo.path) for photo in probes])
            turned = np.array([judge.embed_front_view(photo.path) for photo in probes])
            for way, name in enumerate(("dlib", "facegraft")):
                without, same = score(plain[:, way], enrolled[:, way], probes, gallery)
                after, _ = score(turned[:, way], enrolled[:, way], probes, gallery)
                rates = rates_by_angle(without, after, same, [photo.angle for photo in probes])
                total = rates.pop("all")
                misses[way] += total.probes * (
                    1 - np.array([total.without, total.with_front_view]) / 100
                )
                for angle, each in rates.items():
                    print(
                        f"{name:<11}{angle:<24}{each.probes:>6}{each.without:>8.1f}%{each.with_front_view:>6.1f}%"
                    )
        judge.dlib.communicate()
    for name, (before, after) in zip(("dlib", "facegraft"), misses, strict=True):
        print(f"misses aligned by {name}: {before:.0f} without, {after:.0f} with")


if __name__ == "__main__":
    main()
