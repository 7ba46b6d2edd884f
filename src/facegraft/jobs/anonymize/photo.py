"""Replace every face of a photo with that of somebody who does not exist."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

from facegraft.jobs.anonymize import triage
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.finding import Finding, find_all, search_hard
from facegraft.jobs.anonymize.outcome import (
    Area,
    Correction,
    FaceOutcome,
    NearMiss,
    Pseudonym,
    SearchKind,
    Style,
)
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import sample_stranger
from facegraft.jobs.matching import Person
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import within
from facegraft.perception.faces import Search, prominence_px
from facegraft.pipeline.analyze import analyze, locate


@dataclass(frozen=True, eq=False)
class Anonymized:
    picture: Picture
    """With no metadata but its colour, resolution and capture time."""
    faces: list[FaceOutcome]
    """From left to right. A picture without a face has none, and is no error."""
    near_miss: NearMiss | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """What becomes of each face, and what `redraw` needs to bring it about."""

    faces: list[FaceOutcome]
    disguises: list[Disguise]
    covers: list[Cover]
    spared: list[Landmarks]


def anonymize(
    picture: PictureLike,
    *,
    seed: int = 0,
    style: Style = "replace",
    area: Area = "face",
    search: SearchKind = "full",
    keep_time: bool = False,
    keep: Sequence[Person] = (),
    corrections: Sequence[Correction] = (),
    pseudonyms: Sequence[Pseudonym] = (),
) -> Anonymized:
    """Each face is replaced, or covered if it cannot be fitted, unless it is a person to `keep`.

    A stranger is drawn from `seed` and the old face's pixels. So the same call gives the same
    result, while one person's photos get unrelated faces that only their originals could predict.
    """
    picture = load_picture(picture)
    plan = plan_anonymization(
        picture,
        search=search_hard(picture, search),
        seed=seed,
        style=style,
        area=area,
        keep=keep,
        corrections=corrections,
        pseudonyms=pseudonyms,
    )
    return carry_out(picture, plan, keep_time=keep_time)


def carry_out(picture: Picture, plan: Plan, *, keep_time: bool = False) -> Anonymized:
    """The result of a plan."""
    result = redraw(picture, plan.disguises, plan.covers, plan.spared)
    return Anonymized(result.without_private_metadata(), plan.faces)


def plan_anonymization(
    picture: Picture,
    *,
    search: Search | None = None,
    seed: int = 0,
    style: Style = "replace",
    area: Area = "face",
    keep: Sequence[Person] = (),
    corrections: Sequence[Correction] = (),
    pseudonyms: Sequence[Pseudonym] = (),
) -> Plan:
    """All of `anonymize` but the drawing. `search` is that of `search_hard`, if it is at hand."""
    findings = find_all(picture, search or search_hard(picture), corrections)
    faces = [each.face for each in findings if each.face]
    likenesses = _kept(picture, [each.face for each in findings if not each.action], keep)
    named = {face: each for each in pseudonyms if (face := _meant(each, faces, picture))}

    def settle(finding: Finding) -> tuple[FaceOutcome, Disguise | None]:
        box, face = finding.box, finding.face
        if finding.action == "spare":
            return FaceOutcome(box, "spared", triage.CORRECTED, 0.5), None
        if finding.action == "cover":
            return FaceOutcome(box, "covered", triage.CORRECTED, 0.0), None
        if face is None:
            return FaceOutcome(box, "covered", triage.NO_LANDMARKS, triage.BOX_DOUBT), None
        if face in likenesses:
            return triage.spared(box, likenesses[face]), None
        pseudonym, host = named.get(face), analyze(picture, face=face)
        person = pseudonym.person if pseudonym else None
        can_replace, reason, doubt = triage.assess(host)
        if not can_replace:
            return FaceOutcome(box, "covered", reason, doubt, person), None
        if pseudonym:
            stranger = sample_stranger(seed, pseudonym.secret)
        else:
            content = hashlib.sha256(picture.pixels[within(box)].tobytes()).hexdigest()
            stranger = sample_stranger(seed, content, unlike=host.geometry.shape)
        return FaceOutcome(box, "replaced", reason, doubt, person), Disguise(host, stranger)

    settled = [(finding, *settle(finding)) for finding in findings]
    return Plan(
        [outcome for _, outcome, _ in settled],
        [disguise for _, _, disguise in settled if disguise],
        [each.cover for each, outcome, _ in settled if outcome.status == "covered"],
        [each.face for each, outcome, _ in settled if outcome.status == "spared" and each.face],
    )


def _kept(
    picture: Picture, faces: Sequence[Landmarks | None], keep: Sequence[Person]
) -> dict[Landmarks, float]:
    """Each person spares one face at most, and none that is too small to tell by."""
    large = [face for face in faces if face and face.width_px >= triage.SMALLEST_PX]
    kept = {}
    for person in keep if large else ():
        likenesses = {face: person.likeness(picture.pixels, face) for face in large}
        best = max(likenesses, key=likenesses.__getitem__)
        if likenesses[best] >= triage.KEEP_COSINE:
            kept[best] = likenesses[best]
    return kept


def _meant(pseudonym: Pseudonym, faces: list[Landmarks], picture: Picture) -> Landmarks | None:
    place_px = pseudonym.place_px
    if place_px is None and pseudonym.number is None:
        height, width = picture.pixels.shape[:2]
        return max(faces, key=lambda face: prominence_px(face, height, width), default=None)
    # Numbers are those of `facegraft faces`, whose search finds fewer.
    place_px = place_px or locate(picture, pseudonym.number).centre_px
    near = (face for face in faces if math.dist(face.centre_px, place_px) < face.width_px / 2)
    return min(near, key=lambda face: math.dist(face.centre_px, place_px), default=None)
