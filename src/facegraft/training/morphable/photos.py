"""The photos that the model learns from, with their landmarks and who is in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.faces import find_main_face

CLEAR_FACE_SCORE = 0.9


@dataclass(frozen=True, eq=False)
class Photo:
    path: Path
    person: str
    landmarks: Landmarks

    @property
    def in_studio(self) -> bool:
        """Whether the face is known to be neutral and evenly lit."""
        return self.path.parent.name.startswith("neutral_")

    @property
    def in_the_wild(self) -> bool:
        """Whether the light differs from one photo of the person to the next."""
        return "lfw-parts" in self.path.parts[-4:]


def find_photos(data: Path) -> list[Photo]:
    photos = []
    for path, person in _people(data):
        landmarks = find_main_face(load_picture(path).pixels)
        if landmarks and landmarks.score > CLEAR_FACE_SCORE:
            photos.append(Photo(path, person, landmarks))
    return photos


def _people(data: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(data.glob("london/*_*/*.jpg")):
        if path.parent.name.endswith(("front", "3quarter")):
            yield path, f"london {path.stem}"
    for path in sorted(data.glob("lfw-parts/*/images/*.jpg")):
        yield path, path.stem.rpartition("_")[0]
    for path in sorted(data.glob("pointing04/*.jpg")):
        if match := re.fullmatch(r"(person\d\d)\d+[+-](0|30)[+-](0|30|45)", path.stem):
            yield path, match[1]
