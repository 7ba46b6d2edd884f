"""The covers of one run, in its style and over its area, and what the record says of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.finding import SMALLEST_REPLACED_PX
from facegraft.jobs.anonymize.outcome import Area, FaceOutcome, Style, check_choice
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box
from facegraft.perception.spots import Spot

COVER_DOUBT, BOX_DOUBT, CORRECTED_DOUBT = 0.15, 0.35, 0.5
TOO_SMALL, NO_LANDMARKS = "too small to fit", "probably a face, but it cannot be fitted"
CORRECTED = "by a correction"


@dataclass(frozen=True)
class Covering:
    style: Style = "replace"
    area: Area = "face"

    def __post_init__(self) -> None:
        check_choice("style", self.style, Style)
        check_choice("area", self.area, Area)

    def of_spot(self, spot: Spot) -> Cover:
        return Cover.of_spot(spot, self.style, self.area)

    def surrounds(self, replaced: Iterable[Landmarks]) -> list[Cover]:
        """For the hair and the ears about these faces, if those are to be hidden."""
        return [self.of_spot(Spot.of_face(face)) for face in replaced if self.area == "head"]

    def outcome(self, spot: Spot, box: Box) -> FaceOutcome:
        """Of a face that is covered without a fit."""
        if self.style != "replace":
            return FaceOutcome(box, "covered", "", COVER_DOUBT)
        if spot.size_px[0] < SMALLEST_REPLACED_PX:
            return FaceOutcome(box, "covered", TOO_SMALL, COVER_DOUBT)
        return FaceOutcome(box, "covered", NO_LANDMARKS, BOX_DOUBT)
