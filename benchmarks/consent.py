"""Whom `anonymize --keep` spares, with each photo in turn as the one that consents.

    python -m benchmarks.consent

London's photos are the six of each sitter that are not profiles. LFW's are up to three of each of
the first 150 people who have several.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.measuring import SHARED
from facegraft.jobs.matching import person_in
from facegraft.perception.calibration import calibrated
from facegraft.perception.recognition import SAME_PERSON_COSINE


def report(title: str, photos: Sequence[tuple[str, Path]]) -> None:
    people = [person_in(path, recognizer=SHARED / "judge/mobilefacenet.onnx") for _, path in photos]
    embeddings, names = np.array([each.embedding for each in people]), np.array(photos)[:, 0]
    first, second = np.triu_indices(len(photos), 1)
    cosines, is_same = (embeddings @ embeddings.T)[first, second], names[first] == names[second]
    is_spared = cosines >= people[0].certain_likeness
    is_listed = ~is_spared & (cosines >= calibrated(SAME_PERSON_COSINE, people[0].recognizer))
    cells = [
        f"{is_spared[~is_same].sum()} of {(~is_same).sum():,}",
        f"{cosines[~is_same].max():.2f}",
    ]
    cells += [f"{each[is_same].mean():.1%}" for each in (is_spared, is_listed)]
    print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    print("| Photos | Strangers spared | Their best cosine | Own photos spared | Listed instead |")
    views = ("*_front", "*_3quarter")
    london = [path for view in views for path in (SHARED / "data/london").glob(f"{view}/*.jpg")]
    report("London", [(path.stem, path) for path in london])
    albums = [sorted(each.iterdir()) for each in sorted((SHARED / "data/lfw/images").iterdir())]
    several = [album[:3] for album in albums if len(album) > 1][:150]
    report("LFW", [(path.parent.name, path) for album in several for path in album])
