"""The shipped network's examples, from a folder of public collections (docs/segmentation.md)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facegraft.errors import InputError
from facegraft.media.video.reading import open_video
from facegraft.training.examples import Example
from facegraft.training.segmenter.eyewear import eyewear_scores
from facegraft.training.segmenter.refinement import allow_eyewear
from facegraft.training.segmenter.self_labels import (
    drop_disputed,
    label_portrait,
    mark_eyewear,
    predict,
)
from facegraft.training.segmenter.sources import (
    lfw_parts_examples,
    masked_example,
    pictures_in,
    portraits,
)
from facegraft.training.video_labels import labelled_frames

HELD_OUT_HAND, HELD_OUT_EVERY = "_id03_", 5
"""One person's hands and a fifth of lfw-parts' validation photos are kept for measuring."""
POINTING_MAX_PAN_DEG, POINTING_MAX_TILT_DEG, POINTING_EVERY = 60, 30, 4
FRAMES_PER_VIDEO = 8
SURE_WEARERS, POSSIBLE_WEARERS = 0.06, 0.35
"""The shares of faces, by `eyewear_scores`, that surely or possibly wear spectacles."""


@dataclass(frozen=True)
class PublicData:
    folder: Path

    def __post_init__(self) -> None:
        for name in "lfw-parts", "london", "pointing04", "hands", "videos":
            if not (self.folder / name).is_dir():
                raise InputError(
                    f"{self.folder}: has no folder {name}; docs/segmentation.md lists what it needs"
                )

    def hand_paths(self, *, held_out: bool = False) -> list[Path]:
        paths = pictures_in(self.folder / "hands")
        return [path for path in paths if (HELD_OUT_HAND in path.name) == held_out]

    def lfw_parts_paths(self, *, held_out: bool = False) -> list[Path]:
        train, validation = (
            pictures_in(self.folder / "lfw-parts" / part / "images")
            for part in ("train", "validation")
        )
        kept = validation[::HELD_OUT_EVERY]
        return kept if held_out else [path for path in train + validation if path not in kept]

    def lfw_parts(self) -> list[Example]:
        """The examples of lfw-parts, whose labels still count spectacles as face."""
        return list(lfw_parts_examples(self.lfw_parts_paths()))

    def studio_portraits(self, teacher: Path) -> list[Example]:
        """London without its profiles, and some turned and tilted heads of Pointing'04."""
        london = [
            path
            for path in pictures_in(self.folder / "london")
            if path.parent.name.endswith(("front", "3quarter"))
        ]
        pointing = list(filter(_is_within_reach, pictures_in(self.folder / "pointing04")))
        photos = london + pointing[::POINTING_EVERY]
        return [label_portrait(example, teacher) for example in portraits(photos)]

    def video_frames(self, teacher: Path) -> list[Example]:
        """Frames labelled as `facegraft label` does, and unlabelled where the teacher disagrees."""
        return [
            drop_disputed(masked_example(frame.pixels, frame.landmarks, frame.mask), teacher)
            for path in sorted((self.folder / "videos").glob("*.mkv"))
            for frame in labelled_frames(open_video(path), FRAMES_PER_VIDEO)
        ]


def guess_eyewear(examples: Sequence[Example]) -> list[Example]:
    """For the first network: the labels of likely wearers allow spectacles."""
    scores = eyewear_scores(examples)
    possible, sure = np.quantile(scores, [1 - POSSIBLE_WEARERS, 1 - SURE_WEARERS])
    return [
        allow_eyewear(example, certain=score > sure) if score > possible else example
        for example, score in zip(examples, scores, strict=True)
    ]


def find_eyewear(examples: Sequence[Example], teacher: Path) -> list[Example]:
    """For the second network: spectacles are labelled where the first one sees them."""
    return [mark_eyewear(example, predict(example, teacher)) for example in examples]


def _is_within_reach(path: Path) -> bool:
    tilt, pan = (abs(int(angle)) for angle in re.findall(r"[+-]\d+", path.stem))
    return tilt <= POINTING_MAX_TILT_DEG and pan <= POINTING_MAX_PAN_DEG
