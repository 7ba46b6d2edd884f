"""The anonymization of one photo, which somebody is checking and correcting."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, Status
from facegraft.jobs.anonymize.photo import Plan, plan_anonymization
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.media.picture import Picture
from facegraft.model.mask import Box, within
from facegraft.perception.faces import Search
from facegraft.studio.editing.window import Window, seen_through

REACH = 0.6
"""Beyond a face's box, in its longer sides."""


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
        """What `result` shows in a window on the picture."""
        return self._drawn(window, self._plan.disguises)

    def renewed(self, window: Window, earlier: "Review", its_preview: Window) -> Window:
        """The same, drawn only about the faces that are not as they were in `earlier`."""
        changed = [_reach(window, face.box) for face in set(self.faces) ^ set(earlier.faces)]
        near = [
            each
            for each in self._plan.disguises
            if any(_meet(_reach(window, each.host.landmarks.bounds_px), box) for box in changed)
        ]
        pixels, new = its_preview.picture.pixels.copy(), self._drawn(window, near).picture
        for box in changed:
            pixels[within(box)] = new.pixels[within(box)]
        return replace(window, picture=new.with_pixels(pixels))

    def _drawn(self, window: Window, disguises: list[Disguise]) -> Window:
        disguises = [replace(each, host=seen_through(window, each.host)) for each in disguises]
        covers = [_cover_in(window, cover) for cover in self._plan.covers]
        spared = [window.landmarks(face) for face in self._plan.spared]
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


def _reach(window: Window, face_box: tuple[float, float, float, float]) -> Box:
    """The part of the window that a stranger or a cover on that face can change."""
    left, top, right, bottom = face_box
    margin_px = REACH * max(right - left, bottom - top)
    return window.box_of(face_box, margin_px * window.scale + 2)


def _meet(first: Box, second: Box) -> bool:
    return all(first[at] < second[at + 2] and second[at] < first[at + 2] for at in (0, 1))


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
