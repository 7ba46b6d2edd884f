"""The three kinds of file that can be reviewed, and how each is anonymized and shown.

What is shown is read from the very file that downloads. Originals and results stay on disk, so that
many of them take the memory of one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

from facegraft.batch.fingerprint import digest_file
from facegraft.jobs.anonymize.audit import file_doubt
from facegraft.jobs.anonymize.audit_page import Case
from facegraft.jobs.anonymize.files import AnonymizeJob, AnonymizeSettings
from facegraft.jobs.anonymize.finding import Found, search_hard
from facegraft.jobs.anonymize.outcome import (
    Area,
    Correction,
    FaceOutcome,
    NearMiss,
    SearchKind,
    Style,
)
from facegraft.jobs.anonymize.photo import carry_out, plan_anonymization
from facegraft.media.files import is_video, output_suffix_for
from facegraft.media.video.workspace import discard_work
from facegraft.studio.editing.frames import Frames
from facegraft.video.editing import Progress


@dataclass(frozen=True)
class Look:
    style: Style = "replace"
    area: Area = "face"


@dataclass(frozen=True)
class Request:
    """All that decides an original's result."""

    look: Look
    corrections: tuple[Correction, ...] = ()


@dataclass(frozen=True)
class Result:
    path: Path
    faces: Sequence[FaceOutcome]
    near_miss: NearMiss | None


class Original:
    """Each is equal to itself alone, whatever its name."""

    first: Result
    """Its result before any decision here, which lists the faces to decide on."""
    doubt: float

    def __init__(self, frames: Frames) -> None:
        self.frames, self.path, self.name = frames, frames.path, frames.name

    @cached_property
    def digest(self) -> str:
        return digest_file(self.path)

    @property
    def most_doubtful_frame(self) -> int:
        places = [each for each in (*self.first.faces, self.first.near_miss) if each]
        return max(places, key=lambda each: each.doubt).frame or 0 if places else 0

    def result_to_show(self, request: Request, progress: Progress) -> Result:
        """Where it takes long to follow a request, this is an earlier result."""
        return self.first


class RunFile(Original):
    """A file of an earlier run. Only the command has that run's settings, and can redo it."""

    def __init__(self, case: Case) -> None:
        super().__init__(Frames(case.original, case.name))
        self.first = Result(case.output, case.faces, case.near_miss)
        self.doubt, self.warning, self.corrections = case.doubt, case.warning, case.corrections


class Upload(Original, ABC):
    """A file that was dropped on the page. Each of its results is made once, and kept beside it."""

    def __init__(self, frames: Frames, look: Look, search: SearchKind, progress: Progress) -> None:
        super().__init__(frames)
        self._search = search
        self.results: dict[Request, Result] = {}
        self.first = self.result(Request(look), progress)
        self.doubt = file_doubt(self.first.faces, self.first.near_miss)

    def result(self, request: Request, progress: Progress) -> Result:
        if request not in self.results:
            output = self.path.with_name(uuid4().hex + output_suffix_for(self.path))
            self.results[request] = self._anonymized(request, output, progress)
        return self.results[request]

    @abstractmethod
    def _anonymized(self, request: Request, output: Path, progress: Progress) -> Result: ...


class UploadedPhoto(Upload):
    """It is searched once, and drawn anew for every request."""

    def result_to_show(self, request: Request, progress: Progress) -> Result:
        return self.result(request, progress)

    def _anonymized(self, request: Request, output: Path, progress: Progress) -> Result:
        picture = self.frames.at(0)
        if not self.results:
            found = search_hard(picture, self._search)
            self._spots, self._near_miss = found.spots, found.near_miss
        plan = plan_anonymization(
            picture,
            search=Found(picture, self._search, self._spots, self._near_miss),
            style=request.look.style,
            area=request.look.area,
            corrections=request.corrections,
        )
        done = carry_out(picture, plan)
        done.picture.save(output)
        return Result(output, done.faces, done.near_miss)


class UploadedSequence(Upload):
    """A video, an animation or several pages. It is redone only when the user asks."""

    def result_to_show(self, request: Request, progress: Progress) -> Result:
        return self.results.get(request) or list(self.results.values())[-1]

    def _anonymized(self, request: Request, output: Path, progress: Progress) -> Result:
        look = request.look
        settings = AnonymizeSettings(style=look.style, area=look.area, search=self._search)
        job = AnonymizeJob(settings, progress)
        try:
            details = cast(dict[str, Any], job(self.path, output, corrections=request.corrections))
        finally:  # A stopped job would keep the old faces outside the tab's folder.
            discard_work(output)
        faces = [FaceOutcome(**each) for each in details["faces"]]
        return Result(output, faces, details["near_miss"] and NearMiss(**details["near_miss"]))


def open_upload(frames: Frames, look: Look, search: SearchKind, progress: Progress) -> Upload:
    is_photo = not is_video(frames.path) and frames.count == 1
    return (UploadedPhoto if is_photo else UploadedSequence)(frames, look, search, progress)
