"""The three kinds of file that can be reviewed, and how each is anonymized and shown.

What is shown is read from the very file that downloads. Originals and results stay on disk, so that
many of them take the memory of one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

from facegraft.batch.fingerprint import digest_file
from facegraft.jobs.anonymize.audit import file_doubt
from facegraft.jobs.anonymize.audit_page import Case
from facegraft.jobs.anonymize.files import AnonymizeJob, AnonymizeSettings
from facegraft.jobs.anonymize.finding import search_hard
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
from facegraft.media.picture import Picture
from facegraft.media.reading import decode_picture
from facegraft.media.video.reading import open_video
from facegraft.media.video.workspace import discard_work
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

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name

    @cached_property
    def digest(self) -> str:
        return digest_file(self.path)

    @cached_property
    def frame_count(self) -> int | None:
        """None for a photo."""
        if not is_video(self.path):
            return None
        video = open_video(self.path)
        return video.frame_estimate or sum(1 for _ in video.frames())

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
        super().__init__(case.original, case.name)
        self.first = Result(case.output, case.faces, case.near_miss)
        self.doubt, self.warning, self.corrections = case.doubt, case.warning, case.corrections


class Upload(Original, ABC):
    """A file that was dropped on the page. Each of its results is made once, and kept beside it."""

    def __init__(
        self, path: Path, name: str, look: Look, search: SearchKind, progress: Progress
    ) -> None:
        super().__init__(path, name)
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
        picture = picture_in(self.path, self.name)
        if not self.results:
            self._found = search_hard(picture, self._search)
        plan = plan_anonymization(
            picture,
            search=self._found,
            style=request.look.style,
            area=request.look.area,
            corrections=request.corrections,
        )
        done = carry_out(picture, plan)
        done.picture.save(output)
        return Result(output, done.faces, done.near_miss)


class UploadedVideo(Upload):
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


def open_upload(
    path: Path, name: str, look: Look, search: SearchKind, progress: Progress
) -> Upload:
    return (UploadedVideo if is_video(path) else UploadedPhoto)(path, name, look, search, progress)


def picture_in(path: Path, name: str, frame: int = 0) -> Picture:
    """A photo, or one frame of a video."""
    if not is_video(path):
        return decode_picture(path.read_bytes(), name)
    video = open_video(path)
    # A file may state more frames than it has.
    found = next(video.frames(frame), None) or max(video.frames(), key=lambda each: each.index)
    return replace(found.picture, name=name)
