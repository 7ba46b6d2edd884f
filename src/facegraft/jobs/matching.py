"""Which face is the person in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

from facegraft.arrays import Floats, Pixels
from facegraft.errors import NoFaceError, naming
from facegraft.media.files import PathLike
from facegraft.media.picture import PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.perception.recognition import SAME_PERSON_COSINE, Recognizer, load_recognizer


@dataclass(frozen=True, eq=False)
class Person:
    """Somebody to look for. One serves any number of pictures."""

    name: str
    embedding: Floats
    recognizer: Recognizer

    def likeness(self, pixels: Pixels, face: Landmarks) -> float:
        """A cosine; from `SAME_PERSON_COSINE` up, the face is taken to be this person's."""
        return float(self.recognizer.embed(pixels, face) @ self.embedding)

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
    return Person(picture.name, recognizer.embed(picture.pixels, face), recognizer)


def match_face(target: PictureLike, person: Person) -> Landmarks:
    """The face of `target` that is this person's, as `swap` takes it. Raises if nobody is."""
    picture = load_picture(target)
    with naming(picture.name):
        faces = find_faces(picture.pixels)
    likenesses = [person.likeness(picture.pixels, face) for face in faces]
    return faces[person.best_of(likenesses, picture.name)]
