"""Which face is the person in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import NoFaceError, naming
from facegraft.media.files import PathLike
from facegraft.media.picture import PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.calibration import calibrated
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.perception.recognition import SAME_PERSON_COSINE, Recognizer, load_recognizer

# Lookalikes reach 0.57 among London's sitters and 0.59 in LFW. Raising this loses true matches.
CERTAIN_COSINE = 0.6


@dataclass(frozen=True, eq=False)
class Person:
    """Somebody to look for. One serves any number of pictures."""

    name: str
    embedding: Floats
    recognizer: Recognizer

    def likeness(self, pixels: Pixels, face: Landmarks) -> float:
        """A cosine; from `SAME_PERSON_COSINE` up, the face is probably this person's."""
        return self.likeness_to([self.recognizer.embed(pixels, face, mirror=True)])

    def likeness_to(self, embeddings: Sequence[Floats]) -> float:
        """The mean over the better half of one face's views, since a hand or a turn lowers it."""
        cosines = np.sort(np.array(embeddings) @ self.embedding)
        return float(cosines[len(cosines) // 2 :].mean())

    @property
    def certain_likeness(self) -> float:
        """What a mere lookalike does not reach, with this recogniser."""
        return calibrated(CERTAIN_COSINE, self.recognizer)

    def as_seen(self, pixels: Pixels, face: Landmarks) -> "Person":
        """The same person, known by this view of them instead."""
        return replace(self, embedding=self.recognizer.embed(pixels, face, mirror=True))

    def best_of(self, likenesses: Sequence[float], where: str) -> int:
        """The index of the likeliest face of the picture or video `where`, if that is them."""
        if not likenesses:
            raise NoFaceError(f"{where}: no face is found, so nobody is the person in {self.name}")
        best = max(likenesses)
        if best < SAME_PERSON_COSINE:
            raise NoFaceError(
                f"{where}: nobody here is the person in {self.name} (the best likeness is "
                f"{best:.2f}, and {SAME_PERSON_COSINE} is needed); try a clearer photo of them, "
                "or choose with --face"
            )
        return likenesses.index(best)


def person_in(photo: PictureLike, *, recognizer: Recognizer | PathLike | None = None) -> Person:
    """The person whose face is the main one of the photo."""
    picture = load_picture(photo)
    recognizer = load_recognizer(recognizer)
    face = find_main_face(picture.pixels)
    if face is None:
        raise NoFaceError(f"{picture.name}: no face is found; match a clear photo of the person")
    return Person(picture.name, recognizer.embed(picture.pixels, face, mirror=True), recognizer)


def match_face(target: PictureLike, person: Person) -> Landmarks:
    """The face of `target` that is this person's, as `swap` takes it. Raises if nobody is."""
    return match_faces(target, person)[0]


def match_faces(target: PictureLike, person: Person) -> list[Landmarks]:
    """Every view of the person in `target`, as in a mirror, with the likeliest first.

    A second face is more often a lookalike than a reflection. So it must be a certain match, for
    the person's photo or for the first face, which was taken on the same day and in the same light.
    """
    picture = load_picture(target)
    with naming(picture.name):
        faces = find_faces(picture.pixels)
    embeddings = [person.recognizer.embed(picture.pixels, face, mirror=True) for face in faces]
    likenesses = [person.likeness_to([each]) for each in embeddings]
    best = person.best_of(likenesses, picture.name)
    others = (
        face
        for face, embedding, likeness in zip(faces, embeddings, likenesses, strict=True)
        if face is not faces[best]
        and likeness >= SAME_PERSON_COSINE
        and max(likeness, embedding @ embeddings[best]) >= person.certain_likeness
    )
    return [faces[best], *others]
