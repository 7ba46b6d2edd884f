"""The files of an anonymization, and what the person who checks them has decided.

A decision belongs to one face of one file. The table of corrections is worked out from the
decisions and is never edited, so taking a decision back leaves nothing behind.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from facegraft.errors import InputError
from facegraft.jobs.anonymize.audit import examine
from facegraft.jobs.anonymize.corrections import Lift, corrections_table
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, Status
from facegraft.model.mask import Box
from facegraft.studio.editing.anonymizing import (
    Look,
    Original,
    Request,
    Result,
    RunFile,
    Upload,
    UploadedSequence,
)

HEAD_MARGIN = 0.5
"""In sides of a face's box. A drawn box that stays this near it is about that face alone."""


@dataclass(frozen=True)
class Choice:
    """What is to become of a face that was found. "replaced" is to hide it in the chosen style."""

    index: int
    status: Status


@dataclass(frozen=True, eq=False)
class DrawnBox:
    box: Box
    frame: int | None
    rows: tuple[Correction, ...]
    """One in a photo. In a video, those that follow it."""

    @classmethod
    def on_photo(cls, box: Box) -> DrawnBox:
        return cls(box, None, (Correction(box, "add"),))

    def holds(self, face: FaceOutcome) -> bool:
        return any(_holds(row, face) for row in self.rows)

    def is_about(self, face: FaceOutcome) -> bool:
        """Whether it holds that face of a photo, and has no room for another."""
        left, top, right, bottom = face.box
        margin_px = HEAD_MARGIN * max(right - left, bottom - top)
        beyond_px = left - self.box[0], top - self.box[1], self.box[2] - right, self.box[3] - bottom
        return self.frame is None and self.holds(face) and max(beyond_px) <= margin_px


@dataclass(frozen=True)
class Entry:
    """A line of the list of faces, and its mark on the picture."""

    number: int
    subject: int | DrawnBox
    """The index of a face that was found, or a box that the user drew."""
    outcome: FaceOutcome


@dataclass(frozen=True)
class Review:
    original: Original
    decisions: tuple[Choice | DrawnBox, ...] = ()
    """Where one spares a face and another hides it, the later holds."""

    @property
    def corrections(self) -> tuple[Correction, ...]:
        chosen, boxes = self._in_force()
        # A run's covers last by themselves, but its consents must be repeated in every table.
        rows = [
            row
            for row in self._earlier_rows
            if row.action == "spare" and not any(_holds(row, face) for face in chosen)
        ]
        for face, status in chosen.items():
            row = Correction(face.box, "spare", face.frame or 0, face.frame)
            if status == "spared":
                rows.append(row)
            elif status == "covered":
                rows.append(replace(row, action="cover"))
            elif face.status == "spared":  # It may have been spared by its likeness.
                rows.append(replace(row, action="add"))
        return *rows, *(row for drawn in boxes for row in drawn.rows)

    @property
    def lifts(self) -> list[Lift]:
        """The covers of an earlier run's table whose faces are now to be replaced."""
        replaced = [face for face, status in self._in_force()[0].items() if status == "replaced"]
        return [
            Lift(row.box, row.first_frame, row.last_frame)
            for row in self._earlier_rows
            if row.action == "cover" and any(row.box == face.box for face in replaced)
        ]

    def deciding(self, index: int, status: Status) -> Review:
        face = self.original.first.faces[index]
        if status == "spared" and any(
            drawn.holds(face) and not drawn.is_about(face) for drawn in self._boxes
        ):
            raise InputError("that face lies in a box that hides more; take the box off first")
        others = (e for e in self.decisions if isinstance(e, DrawnBox) or e.index != index)
        # An upload's faces are replaced unless something else is chosen.
        as_it_was = face.status if isinstance(self.original, RunFile) else "replaced"
        new = [] if status == as_it_was else [Choice(index, status)]
        return replace(self, decisions=(*others, *new))

    def with_box(self, drawn: DrawnBox) -> Review:
        return replace(self, decisions=(*self.decisions, drawn))

    def without_box(self, drawn: DrawnBox) -> Review:
        return replace(self, decisions=tuple(e for e in self.decisions if e is not drawn))

    def entries(self, result: Result | None) -> list[Entry]:
        """The found faces and then the drawn boxes.

        Each has what became of it in `result`, or without one what was asked for.
        """
        chosen = self._in_force()[0]
        asked: list[tuple[int | DrawnBox, FaceOutcome]] = [
            (index, replace(face, status=chosen.get(face, face.status)))
            for index, face in enumerate(self.original.first.faces)
        ]
        for drawn in self._boxes:
            asked.append((drawn, FaceOutcome(drawn.box, "covered", "", 0, frame=drawn.frame)))
        return [
            Entry(number, subject, _as_in(result.faces, outcome) if result else outcome)
            for number, (subject, outcome) in enumerate(asked, 1)
        ]

    @property
    def _boxes(self) -> list[DrawnBox]:
        return [each for each in self.decisions if isinstance(each, DrawnBox)]

    @property
    def _earlier_rows(self) -> Sequence[Correction]:
        return self.original.corrections if isinstance(self.original, RunFile) else ()

    def _in_force(self) -> tuple[dict[FaceOutcome, Status], list[DrawnBox]]:
        """The choices and the boxes that no later decision overrules."""
        faces = self.original.first.faces
        chosen: dict[FaceOutcome, Status] = {}
        boxes: list[DrawnBox] = []
        for each in self.decisions:
            if isinstance(each, DrawnBox):
                boxes.append(each)
                for face in filter(each.holds, faces):
                    if chosen.get(face, face.status) == "spared":
                        chosen[face] = "replaced"
            else:
                face = faces[each.index]
                chosen[face] = each.status
                if each.status == "spared":
                    boxes = [drawn for drawn in boxes if not drawn.is_about(face)]
        return chosen, boxes


@dataclass(frozen=True)
class ReviewState:
    reviews: tuple[Review, ...] = ()
    """The most doubtful first."""
    at: int = 0
    frame: int | None = None
    """Of a video. None is its most doubtful one."""
    look: Look = field(default_factory=Look)

    @property
    def review(self) -> Review | None:
        return self.reviews[self.at] if self.reviews else None

    @property
    def uploads(self) -> dict[Upload, Request]:
        """What is asked of each file that can be downloaded."""
        return {
            each.original: self.request(each)
            for each in self.reviews
            if isinstance(each.original, Upload)
        }

    def request(self, review: Review) -> Request:
        return Request(self.look, review.corrections)

    def is_out_of_date(self, review: Review) -> bool:
        """Whether what can be shown of that file lacks some of the decisions."""
        if isinstance(review.original, UploadedSequence):
            return self.request(review) not in review.original.results
        return isinstance(review.original, RunFile) and bool(review.decisions)

    def showing(self, at: int) -> ReviewState:
        at = max(min(at, len(self.reviews) - 1), 0)
        return self if at == self.at else replace(self, at=at, frame=None)

    def with_uploads(self, uploads: Sequence[Upload]) -> ReviewState:
        """The most doubtful of them is shown.

        A file that is dropped twice is listed once, since a table could not tell the two apart.
        """
        if not uploads:
            return self
        by_digest = {each.digest: Review(each) for each in uploads}
        for known in self.uploads:
            by_digest.pop(known.digest, None)
        reviews = sorted([*self.reviews, *by_digest.values()], key=lambda e: -e.original.doubt)
        dropped = {each.digest for each in uploads}
        at = next(
            at
            for at, each in enumerate(reviews)
            if isinstance(each.original, Upload) and each.original.digest in dropped
        )
        return replace(self, reviews=tuple(reviews), at=at, frame=None)

    def revised(self, original: Original, revise: Callable[[Review], Review]) -> ReviewState:
        """If that file has left the list meanwhile, nothing changes."""
        reviews = (revise(each) if each.original is original else each for each in self.reviews)
        return replace(self, reviews=tuple(reviews))

    def without_shown(self) -> ReviewState:
        reviews = self.reviews[: self.at] + self.reviews[self.at + 1 :]
        return replace(self, reviews=reviews, frame=None).showing(self.at)

    def table(self) -> bytes:
        """For `facegraft anonymize --corrections`. A digest ties each row to its own file."""
        rows: dict[tuple[str, str], list[Correction | Lift]] = {
            (each.original.name, each.original.digest): [*each.corrections, *each.lifts]
            for each in self.reviews
            if each.corrections or each.lifts
        }
        return corrections_table(rows)


def open_run(given: Path, output: Path, record: Path | None) -> tuple[Review, ...]:
    """The files of a run of `anonymize` from `given` to `output`, the most doubtful first."""
    cases = examine(given, output, record=record).cases
    if not cases:
        raise InputError(f"{output}: holds no output of {given}; give the IN and OUT of the run")
    return tuple(Review(RunFile(case)) for case in cases)


def _as_in(results: Sequence[FaceOutcome], asked: FaceOutcome) -> FaceOutcome:
    """`asked` with the fate of its own track, or else of the face that overlaps it most."""
    if asked.track is None:
        own = [e for e in results if e.frame == asked.frame and _overlap(e.box, asked.box)]
    else:
        own = [each for each in results if each.track == asked.track]
    result = max(own, key=lambda each: _overlap(each.box, asked.box), default=asked)
    return replace(asked, status=result.status, reason=result.reason)


def _overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    common = (
        *map(max, first[:2], second[:2], strict=True),
        *map(min, first[2:], second[2:], strict=True),
    )
    both, *each = (max(b[2] - b[0], 0) * max(b[3] - b[1], 0) for b in (common, first, second))
    return both / max(sum(each) - both, 1)


def _holds(row: Correction, face: FaceOutcome) -> bool:
    left, top, right, bottom = face.box
    return row.lasts(face.frame or 0) and row.holds(((left + right) / 2, (top + bottom) / 2))
