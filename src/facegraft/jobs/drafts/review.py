"""The anonymization of one photo, which somebody is checking and correcting."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from facegraft.jobs.anonymization.cover import Cover
from facegraft.jobs.anonymization.outcome import Correction, FaceOutcome, Status
from facegraft.jobs.anonymization.redrawing import redraw
from facegraft.jobs.anonymize import Plan, plan_anonymization
from facegraft.media.picture import Picture
from facegraft.model.mask import Box
from facegraft.perception.faces import Search
from facegraft.pipeline.scaling import Window, seen_through


@dataclass(frozen=True, eq=False)
class Review:
    picture: Picture
    search: Search
    """That of `search_hard`, which takes seconds and which no correction changes."""
    corrections: tuple[Correction, ...] = ()

    @cached_property
    def _plan(self) -> Plan:
        return plan_anonymization(self.picture, search=self.search, corrections=self.corrections)

    @property
    def faces(self) -> list[FaceOutcome]:
        return self._plan.faces

    @cached_property
    def result(self) -> Picture:
        plan = self._plan
        drawn = redraw(self.picture, plan.disguises, plan.covers, plan.spared)
        return drawn.without_private_metadata()

    def preview(self, window: Window) -> Window:
        plan = self._plan
        disguises = [replace(each, host=seen_through(window, each.host)) for each in plan.disguises]
        covers = [_cover_in(window, cover) for cover in plan.covers]
        spared = [window.landmarks(face) for face in plan.spared]
        return replace(window, picture=redraw(window.picture, disguises, covers, spared))

    def deciding(
        self, corrections: tuple[Correction, ...], face: FaceOutcome, status: Status
    ) -> tuple[Correction, ...]:
        """`corrections`, with what they said of `face` replaced by what gives it `status`."""
        kept = tuple(each for each in corrections if not self._is_undone(each, face, status))
        if status == "replaced":
            return kept
        return *kept, Correction(face.box, "spare" if status == "spared" else "cover")

    def _is_undone(self, correction: Correction, face: FaceOutcome, status: Status) -> bool:
        if correction.action != "add":
            return correction.box == face.box
        # A correction that hides has the last word, so an added face is spared by not adding it.
        middle = _middle(correction.box)
        nearest = min(self.faces, key=lambda each: math.dist(_middle(each.box), middle))
        return status == "spared" and nearest.box == face.box


def _cover_in(window: Window, cover: Cover) -> Cover:
    across, down = (radius * window.scale for radius in cover.radii_px)
    return replace(cover, centre_px=window.point(cover.centre_px), radii_px=(across, down))


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
