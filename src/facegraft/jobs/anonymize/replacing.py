"""The stranger of each fitted face in a photo."""

import hashlib
import math
from collections.abc import Sequence

from facegraft.jobs.anonymize.finding import box_of
from facegraft.jobs.anonymize.outcome import FaceOutcome, Pseudonym
from facegraft.jobs.anonymize.regions import apart
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import sample_stranger
from facegraft.jobs.anonymize.triage import assess
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, within
from facegraft.perception.faces import prominence_px
from facegraft.pipeline.analyze import Analysis, analyze, locate_all, numbered


def hosts_of(picture: Picture, faces: Sequence[Landmarks]) -> list[Analysis]:
    return apart([analyze(picture, face=face) for face in faces])


def disguise(
    host: Analysis, box: Box, seed: int, pseudonym: Pseudonym | None
) -> tuple[FaceOutcome, Disguise | None]:
    """There is no disguise for a face that has to be covered."""
    picture, face, person = host.picture, host.landmarks, pseudonym.person if pseudonym else None
    can_replace, reason, doubt, _ = assess(host)
    if not can_replace:
        return FaceOutcome(box, "covered", reason, doubt, person), None
    if pseudonym:
        stranger = sample_stranger(seed, pseudonym.secret)
    else:
        old = picture.pixels[within(box_of(face, picture.pixels.shape))]
        content = hashlib.sha256(old.tobytes()).hexdigest()
        stranger = sample_stranger(seed, content)
    return FaceOutcome(box, "replaced", reason, doubt, person), Disguise(host, stranger)


def named_faces(
    picture: Picture, faces: list[Landmarks], pseudonyms: Sequence[Pseudonym]
) -> dict[Landmarks, Pseudonym]:
    return {face: each for each in pseudonyms if (face := _meant(each, faces, picture))}


def _meant(pseudonym: Pseudonym, faces: list[Landmarks], picture: Picture) -> Landmarks | None:
    place_px = pseudonym.place_px
    if place_px is None:
        if pseudonym.number is None:
            height, width = picture.pixels.shape[:2]
            return max(faces, key=lambda face: prominence_px(face, height, width))
        # Numbers are those of `facegraft faces`, whose search finds fewer.
        place_px = numbered(locate_all(picture), pseudonym.number, picture.name).centre_px
    near = (face for face in faces if math.dist(face.centre_px, place_px) < face.width_px / 2)
    return min(near, key=lambda face: math.dist(face.centre_px, place_px), default=None)
