"""Hide every face of a photo: by default, behind that of somebody who does not exist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from facegraft.jobs.anonymize import frames
from facegraft.jobs.anonymize.checking import (
    FOUND_LATE,
    LATE_DOUBT,
    UNCHANGED,
    bare_faces,
    is_unchanged,
)
from facegraft.jobs.anonymize.consent import match_consenting
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.covering import CORRECTED, CORRECTED_DOUBT, COVER_DOUBT, Covering
from facegraft.jobs.anonymize.finding import (
    SMALLEST_PX,
    SMALLEST_REPLACED_PX,
    Finding,
    Found,
    find_all,
    search_hard,
)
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
from facegraft.jobs.matching import Person
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.spots import Spot

if TYPE_CHECKING:
    from facegraft.jobs.anonymize.strangers.disguise import Disguise


@dataclass(frozen=True, eq=False)
class Anonymized:
    picture: Picture
    """With no metadata but its colour and resolution, and on request its capture time."""
    faces: list[FaceOutcome]
    """From left to right. A picture without a face has none, and is no error."""
    near_miss: NearMiss | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """What becomes of each face, and what `carry_out` needs to bring it about."""

    found: Found
    covering: Covering
    faces: list[FaceOutcome]
    disguises: list[Disguise]
    covers: list[Cover]
    spared: list[Landmarks]
    settled: list[Spot]
    """The faces that the result may show: strangers, and people who are spared."""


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
    """Each face is hidden in that `style`, unless it is a person to `keep`.

    One that is to be replaced but cannot be fitted gets a solid cover. Every frame and page is
    done, and a person keeps one stranger through an animation.

    A stranger is drawn from `seed` and the old face's pixels. So the same call gives the same
    result, while one person's photos get unrelated faces that only their originals could predict.
    """
    picture = load_picture(picture)
    is_animation = picture.metadata.is_animation
    corrected = frames.corrections_by_frame(corrections, picture)
    searches = [search_hard(frame, search) for frame in picture.frames]
    results, strangers = [], frames.Strangers()
    for number, found in enumerate(
        frames.with_gaps_bridged(searches) if is_animation else searches
    ):
        plan = plan_anonymization(
            found.picture,
            search=found,
            seed=seed,
            style=style,
            area=area,
            keep=keep,
            corrections=corrected[number],
            pseudonyms=() if number else pseudonyms,  # They name faces of the first frame.
        )
        if is_animation:
            plan = replace(plan, disguises=strangers.kept_in(plan.disguises))
        results.append(carry_out(found.picture, plan, keep_time=keep_time))
    return Anonymized(
        Picture.of_frames(each.picture for each in results),
        frames.listed_faces([each.faces for each in results], is_animation=is_animation),
        frames.nearest_miss([each.near_miss for each in results]),
    )


def carry_out(picture: Picture, plan: Plan, *, keep_time: bool = False) -> Anonymized:
    """Draw the plan, search the result, and cover any face that is still bare."""
    covering, found = plan.covering, plan.found
    surrounds = covering.surrounds(each.host.landmarks for each in plan.disguises)
    result = redraw(picture, plan.disguises, plan.covers, plan.spared, surrounds)
    bare = bare_faces(result.pixels, found.kind, plan.covers, plan.settled)
    shape = picture.pixels.shape
    faces = [FaceOutcome(each.box(shape), "covered", FOUND_LATE, LATE_DOUBT) for each in bare]
    replaced = (each.host.landmarks for each in plan.disguises)
    for outcome in plan.faces:
        face = next(replaced) if outcome.status == "replaced" else None
        if face and is_unchanged(picture.pixels, result.pixels, face):
            bare.append(Spot.of_face(face))
            faces.append(replace(outcome, status="covered", reason=UNCHANGED, doubt=COVER_DOUBT))
        else:
            faces.append(outcome)
    if bare:
        result = redraw(result, [], [covering.of_spot(each) for each in bare], [])
    faces.sort(key=lambda face: face.box[0] + face.box[2])
    return Anonymized(result.without_private_metadata(keep_time=keep_time), faces, found.near_miss)


def plan_anonymization(
    picture: Picture,
    *,
    search: Found | None = None,
    seed: int = 0,
    style: Style = "replace",
    area: Area = "face",
    keep: Sequence[Person] = (),
    corrections: Sequence[Correction] = (),
    pseudonyms: Sequence[Pseudonym] = (),
) -> Plan:
    """All of `anonymize` but the drawing. `search` is that of `search_hard`, if it is at hand."""
    covering, found = Covering(style, area), search or search_hard(picture)
    findings = find_all(found, corrections, fit=style == "replace" or bool(keep))
    portraits = {
        each: [(picture.pixels, each.face)]
        for each in findings
        if each.face and not each.action and each.face.width_px >= SMALLEST_PX
    }
    matches = match_consenting(keep, portraits)
    outcomes = {
        each: FaceOutcome(each.box, "spared", "", 0) for each in matches if matches[each].is_spared
    }
    for each in findings:
        if each.action == "spare":
            outcomes[each] = FaceOutcome(each.box, "spared", CORRECTED, CORRECTED_DOUBT)
    spared = list(outcomes)
    disguises: dict[Finding, Disguise] = {}
    if style == "replace" and any(each.face for each in findings):
        # The other styles need no fit, and so load none of its code.
        from facegraft.jobs.anonymize.replacing import disguise, hosts_of, named_faces

        named = named_faces(picture, [each.face for each in findings if each.face], pseudonyms)
        hidden = {
            each: each.face
            for each in findings
            if each.face and each.face.width_px >= SMALLEST_REPLACED_PX and each not in spared
        }
        for each, host in zip(hidden, hosts_of(picture, list(hidden.values())), strict=True):
            outcomes[each], drawn = disguise(host, each.box, seed, named.get(host.landmarks))
            disguises |= {each: drawn} if drawn else {}
    shown = [*spared, *disguises]
    covered = [each for each in findings if each not in shown]
    faces = {each: outcomes.get(each) or _covered(each, covering) for each in findings}
    return Plan(
        found,
        covering,
        [matches[each].noted(face) if each in matches else face for each, face in faces.items()],
        list(disguises.values()),
        [cover for each in covered for cover in _covers(each, covering)],
        [each.face for each in spared if each.face],
        [each.spot for each in shown if each.spot]
        + [Spot.of_face(each.face) for each in shown if each.face],
    )


def _covered(finding: Finding, covering: Covering) -> FaceOutcome:
    if finding.action or finding.spot is None:
        return FaceOutcome(finding.box, "covered", CORRECTED, 0.0)
    return covering.outcome(finding.spot, finding.box)


def _covers(finding: Finding, covering: Covering) -> list[Cover]:
    if finding.spot:
        return [covering.of_spot(finding.spot)]
    own = [covering.of_spot(Spot.of_face(finding.face))] if finding.face else []
    return [Cover.of_box(finding.box), *own]
