"""Which face is the person in a photo."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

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

"""A face of a photo, or a track of a video."""
type Portraits[Seen: Hashable] = Mapping[Seen, Sequence[tuple[Pixels, Landmarks]]]
"""One or more views of each."""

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
        return self.likeness_to(embed_views(self.recognizer, [(pixels, face)]))

    def likeness_to(self, embeddings: Floats) -> float:
        """The mean over the better half of one face's views, since a hand or a turn lowers it."""
        cosines = np.sort(embeddings @ self.embedding)
        return float(cosines[len(cosines) // 2 :].mean())

    @property
    def certain_likeness(self) -> float:
        """What a mere lookalike does not reach, with this recogniser."""
        return calibrated(CERTAIN_COSINE, self.recognizer)

    def views_among[Seen: Hashable](
        self,
        portraits: Portraits[Seen],
        where: str,
        are_seen_together: Callable[[Seen, Seen], bool] = lambda _first, _second: True,
    ) -> list[Seen]:
        """This person's faces in the picture or video `where`, the likeliest first, or an error.

        A second face in one picture is more often a lookalike than a reflection. So it must be a
        certain match: for the person's photo, or for the first face, which is in the same light.
        """
        embeddings = {seen: embed_views(self.recognizer, portraits[seen]) for seen in portraits}
        likenesses = {seen: self.likeness_to(each) for seen, each in embeddings.items()}
        self.best_of(list(likenesses.values()), where)

        def is_certain(seen: Seen, first: Seen) -> bool:
            to_first = np.mean(embeddings[seen] @ embeddings[first].T)
            return max(likenesses[seen], float(to_first)) >= self.certain_likeness

        chosen: list[Seen] = []
        for seen in sorted(likenesses, key=lambda each: -likenesses[each]):
            first = next((other for other in chosen if are_seen_together(seen, other)), None)
            if likenesses[seen] >= SAME_PERSON_COSINE and (not first or is_certain(seen, first)):
                chosen.append(seen)
        return chosen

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
    """Every view of the person in `target`, as in a mirror, with the likeliest first."""
    picture = load_picture(target)
    with naming(picture.name):
        faces = find_faces(picture.pixels)
    return person.views_among({face: [(picture.pixels, face)] for face in faces}, picture.name)


def embed_views(recognizer: Recognizer, views: Sequence[tuple[Pixels, Landmarks]]) -> Floats:
    """(views, dimensions). With its mirror image added, a reflection scores as the face does."""
    return np.array([recognizer.embed(pixels, face, mirror=True) for pixels, face in views])
