"""Anonymize: check each photo, the most doubtful first; spare a face, or box a missed one."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from nicegui import events

from facegraft.errors import FacegraftError
from facegraft.jobs.anonymize.audit import NO_FACE_DOUBT
from facegraft.jobs.anonymize.corrections import corrections_table
from facegraft.jobs.anonymize.finding import search_hard
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, Status
from facegraft.media.picture import Picture
from facegraft.media.writing import encode_picture
from facegraft.perception.faces import Search
from facegraft.studio.editing.photo import PREVIEW_PX, THUMBNAIL_PX
from facegraft.studio.editing.review import Review
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.stage import Mark, Stage
from facegraft.studio.tabs import File, Tab
from facegraft.studio.views.face_list import FaceList
from facegraft.studio.widgets import (
    Chips,
    Drop,
    View,
    box,
    button,
    hint,
    picture_suffix,
    placeholder,
    renamed,
    section,
)
from facegraft.studio.work import Work
from facegraft.video.editing import Progress


@dataclass(eq=False)
class _Case:
    """An upload stays on disk, so that many photos take the memory of one."""

    file: File
    search: Search
    thumbnail: Picture
    doubt: float
    history: list[tuple[Correction, ...]] = field(default_factory=lambda: [()])

    def review(self) -> Review:
        return Review(self.file.picture(), self.search, self.history[-1])


@dataclass(frozen=True)
class _Open:
    case: _Case
    review: Review
    window: Window
    before: Patch
    after: Window


class AnonymizeView(View):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._cases: list[_Case] = []
        self._case: _Case | None = None
        self._open: _Open | None = None
        self._intake = asyncio.Lock()
        """A second drop waits for the first, and does not overtake it."""
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._work = Work(tab)
            with placeholder(
                "visibility_off",
                "Replace every face with nobody's",
                "Drop photos, and check each. Hair, bodies, clothes and places can still identify"
                " people.",
            ) as self._welcome:
                pass
            self._stage = Stage("Anonymized photo", detail_work=Work(tab))
            self._stage.on("box", self._add).on("mark", self._toggle).use("box")
        self._show_controls()

    def _build_panel(self) -> None:
        with section("Photos"):
            self._drop = Drop(
                self.tab, "Photos to anonymize", "Drop one or more", self._take, multiple=True
            )
            self._photos, self._name = Chips(self._choose), hint()
        with section("Faces, the most doubtful first") as self._audit:
            hint("Drag a box over a missed face. Click a box to spare that face.")
            self._faces = FaceList(self._decide)
            self._undo = button("Undo", "undo", self._take_back)
        with box("section last"):
            self._saving = Work(self.tab)
            self._download = button("Download", "download", self._save, main=True)
            with box("line"):
                self._all = button("All, as a ZIP", None, self._save_all)
                self._table = button("Corrections", None, self._save_corrections)

    async def refresh(self) -> None:
        self._show_controls()
        if not (case := self._case):
            return
        known = self._open if self._open and self._open.case is case else None
        corrections = case.history[-1]

        def draw(_: Progress) -> tuple[_Open, Patch]:
            opened = known or _opened(case)
            if opened.review.corrections is not corrections:
                review = replace(opened.review, corrections=corrections)
                after = review.renewed(opened.window, opened.review, opened.after)
                opened = replace(opened, review=review, after=after)
            return opened, patch_of(opened.after)

        if drawn := await self._work.run("Anonymizing", draw):
            self._show(*drawn)

    def _show_controls(self) -> None:
        case = self._case
        self._welcome.visible = not case
        self._stage.visible = self._audit.visible = self._download.enabled = bool(case)
        self._all.enabled = len(self._cases) > 1
        self._table.enabled = any(each.history[-1] for each in self._cases)
        if case:
            thumbnails = {n: each.thumbnail for n, each in enumerate(self._cases, 1)}
            self._photos.show(thumbnails, "Photo", [self._cases.index(case) + 1])
            self._name.text, self._undo.enabled = case.file.name, len(case.history) > 1

    def _show(self, opened: _Open, after: Patch) -> None:
        self._open, review = opened, opened.review
        faces = list(enumerate(review.faces, 1))
        self._stage.show(
            after, before=opened.before, full_size=lambda: (review.result, review.picture)
        )
        self._stage.set_marks(
            Mark(n, face.box, f"Face {n}, {face.status}", face.status) for n, face in faces
        )
        self._faces.show(review.faces, opened.window)

    async def _take(self, files: list[File]) -> None:
        def check(progress: Progress) -> tuple[list[_Case], list[str]]:
            cases, failures = [], []
            for done, file in enumerate(files):
                progress("Anonymizing", done, len(files) if len(files) > 1 else None)
                try:
                    cases.append(_checked(file))
                except FacegraftError as error:
                    failures.append(self.tab.describe(error))
                    file.remove()
            return cases, failures

        async with self._intake:
            checked = await self._drop.work.run("Anonymizing", check)
        if checked:
            cases, failures = checked
            self._drop.work.complain(" ".join(failures))
            self._cases = sorted(self._cases + cases, key=lambda case: -case.doubt)
            self._case = max(cases, key=lambda case: case.doubt, default=self._case)
            await self.refresh()

    async def _choose(self, number: int) -> None:
        self._case = self._cases[number - 1]
        await self.refresh()

    async def _correct(self, corrections: tuple[Correction, ...]) -> None:
        assert self._open
        if corrections != (history := self._open.case.history)[-1]:
            history.append(corrections)
        await self.refresh()

    async def _decide(self, face: FaceOutcome, status: Status) -> None:
        if opened := self._open:
            await self._correct(opened.review.deciding(opened.case.history[-1], face, status))

    async def _toggle(self, event: events.GenericEventArguments) -> None:
        if self._open:
            face = self._open.review.faces[event.args["number"] - 1]
            await self._decide(face, "replaced" if face.status == "spared" else "spared")

    async def _add(self, event: events.GenericEventArguments) -> None:
        left, top, right, bottom = map(round, event.args["box"])
        if self._open and left < right and top < bottom:
            missed = Correction((left, top, right, bottom), "add")
            await self._correct((*self._open.case.history[-1], missed))

    async def _take_back(self) -> None:
        if self._case and len(self._case.history) > 1:
            self._case.history.pop()
            await self.refresh()

    async def _save(self) -> None:
        if case := self._case:
            name = renamed(case.file.name, "anonymized", picture_suffix(case.file.name))
            await self._saving.download(
                "Anonymizing", name, lambda path, _: case.review().result.save(path)
            )

    async def _save_all(self) -> None:
        await self._saving.download("Anonymizing", "anonymized.zip", partial(_zip, self._cases))

    async def _save_corrections(self) -> None:
        """For `facegraft anonymize --corrections`."""
        table = corrections_table({case.file.name: list(case.history[-1]) for case in self._cases})
        await self._saving.download(
            "Saving", "corrections.csv", lambda to, _: to.write_bytes(table)
        )


def _checked(file: File) -> _Case:
    picture = file.picture()
    review = Review(picture, search_hard(picture))
    doubt = max((face.doubt for face in review.faces), default=NO_FACE_DOUBT)
    return _Case(file, review.search, window_on(picture, THUMBNAIL_PX).picture, doubt)


def _opened(case: _Case) -> _Open:
    review = case.review()
    window = window_on(review.picture, PREVIEW_PX)
    return _Open(case, review, window, patch_of(window), review.preview(window))


def _zip(cases: list[_Case], path: Path, progress: Progress) -> None:
    """The photos are numbered as on the page, since two uploads may have one name."""
    with ZipFile(path, "w") as archive:
        for done, case in enumerate(cases):
            progress("Anonymizing", done, len(cases))
            suffix = picture_suffix(case.file.name)
            data = encode_picture(case.review().result, suffix)
            archive.writestr(f"{done + 1}-{case.file.path.stem}{suffix}", data)
