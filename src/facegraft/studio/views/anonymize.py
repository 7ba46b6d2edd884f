"""Anonymize: check each file, the most doubtful first; spare a face, or box a missed one."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args
from zipfile import ZipFile

from nicegui import events, ui

from facegraft.errors import FacegraftError, InputError
from facegraft.jobs.anonymize.finding import check_search
from facegraft.jobs.anonymize.outcome import Area, SearchKind, Status, Style
from facegraft.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from facegraft.media.picture import Picture
from facegraft.studio.editing.anonymizing import (
    Original,
    Request,
    Result,
    RunFile,
    Upload,
    open_upload,
)
from facegraft.studio.editing.following import follow_box
from facegraft.studio.editing.frames import Frames
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import PREVIEW_PX
from facegraft.studio.editing.review import DrawnBox, Entry, Review, ReviewState
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.results import Download, Preview
from facegraft.studio.stage import Mark, Stage, detail_of
from facegraft.studio.tabs import File, Tab
from facegraft.studio.view import View
from facegraft.studio.views.face_list import FaceList, title_of
from facegraft.studio.views.timeline import Timeline
from facegraft.studio.widgets import (
    Drop,
    as_sentence,
    box,
    button,
    field,
    hint,
    icon_button,
    placeholder,
    renamed,
    section,
)
from facegraft.studio.work import Work
from facegraft.video.editing import Progress

LOOK = {"style": get_args(Style), "area": get_args(Area)}
NOT_APPLIED = "Out of date: this does not show your last changes yet."
RUN_NOT_REPEATED = (
    "Out of date: this is the run's output, without your changes. Download Corrections, and repeat"
    " the run with that table."
)


@dataclass(frozen=True)
class _Shown:
    """What is on the stage."""

    original: Original
    frame: int
    entries: list[Entry]
    window: Window


class AnonymizeView(View[ReviewState]):
    def __init__(self, tab: Tab, run: tuple[Review, ...] = ()) -> None:
        super().__init__(tab, History(ReviewState(run)))
        self._shown: _Shown | None = None
        self._search: SearchKind = "full"
        self._waiting: list[File] = []
        """Dropped, but not yet anonymized."""
        self._turn = asyncio.Lock()
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._preview, self._work = Preview(tab, self.refresh), Work(tab)
            self._following = Work(tab)
            with placeholder(
                "visibility_off",
                "Hide every face",
                "Drop photos or videos, and check each. Hair, bodies, clothes and places can still"
                " identify people.",
            ) as self._welcome:
                pass
            with box("line") as self._notice:
                self._warning = ui.label().classes("warning").props("role=status")
                self._apply = button("Apply the changes", None, self._render)
            self._stage = Stage("Anonymized photo", tab)
            self._stage.on("box", lambda event: self._add(event.args["box"]))
            self._stage.on("mark", self._toggle).use("box")
            self._timeline = Timeline(self._go_to_frame)
        with self.foot:
            hint()
            self._saving = Download(tab, lambda: (self.state.reviews, self.state.look))
            self._table = button("Corrections", None, self._save_corrections)
            self._all = button("All, as a ZIP", None, self._save_all)
            self._saving_one = Download(tab, self._shown_upload)
            self._download = button("Download", "download", self._save, main=True)
        self._show_controls()

    def _build_panel(self) -> None:
        with section("Files, the most doubtful first"):
            self._drop = Drop(
                self.tab,
                "Photos to anonymize",
                "Drop photos or videos",
                self._take,
                suffixes=PICTURE_SUFFIXES | VIDEO_SUFFIXES,
                multiple=True,
            )
            with box("group") as self._offer:
                hint("The bundled search needs no download, but it misses more faces.")
                button("Go on with the bundled search", None, self._use_bundled_search)
            self._bundled = hint("This tab uses the bundled search, which misses more faces.")
            self._offer.visible = self._bundled.visible = False
            with box("entry") as self._browser:
                icon_button("chevron_left", "Previous file", lambda: self._go_by(-1))
                self._files = ui.select({}, on_change=lambda event: self._go_to(event.value))
                self._files.props("dense outlined options-dense aria-label=File")
                icon_button("chevron_right", "Next file", lambda: self._go_by(1))
                icon_button(
                    "delete",
                    "Take it off the list",
                    lambda: self.change(self.state.without_shown()),
                )
        with section("Look") as self._look_controls:
            self._look = {
                key: field(
                    key.title(),
                    {each: each.title() for each in options},
                    partial(self._restyle, key),
                )
                for key, options in LOOK.items()
            }
        with section("Faces, the most doubtful first") as self._audit:
            hint(
                "Drag a box over a missed face. Click a face to spare it, or a box to take it off."
            )
            self._faces = FaceList(self._decide, self._remove_box, self._go_to_frame)

    async def show(self) -> None:
        self._show_controls()
        state = self.state
        if not (review := state.review):
            self._shown = None
            self._preview.blank()
            return
        original, request = review.original, state.request(review)
        frame = original.most_doubtful_frame if state.frame is None else state.frame
        is_out_of_date = state.is_out_of_date(review)

        def draw(progress: Progress) -> tuple[Result, list[Picture], Window, list[Patch]]:
            result = original.result_to_show(request, progress)
            at = min(frame, original.frames.count - 1)
            pair = [Frames(result.path, original.name).at(at), original.frames.at(at)]
            after, before = (window_on(each, PREVIEW_PX) for each in pair)
            return result, pair, before, [patch_of(after), patch_of(before)]

        key = review, request, frame, is_out_of_date
        if drawn := await self._preview.draw(key, "Anonymizing", draw):
            result, pair, window, (after, before) = drawn
            entries = review.entries(None if is_out_of_date else result)
            self._shown = _Shown(original, frame, entries, window)
            self._stage.show(after, before=before, detail=detail_of(lambda: pair))
            self._timeline.show(frame, original)
        self._show_faces()

    def _show_faces(self) -> None:
        """It also puts back a control whose choice had no effect."""
        if shown := self._shown:
            self._stage.set_marks(_marks(shown))
            self._faces.show(shown.original, shown.entries, shown.window)

    def _show_controls(self) -> None:
        state, review = self.state, self.state.review
        original = review.original if review else None
        self._welcome.visible = not review
        self._stage.visible = self._audit.visible = self._browser.visible = bool(review)
        self._timeline.visible &= bool(review)
        self._look_controls.visible = self._download.visible = not isinstance(original, RunFile)
        self._download.enabled = bool(original)
        self._all.visible = len(state.uploads) > 1
        self._table.enabled = any(each.decisions for each in state.reviews)
        for key, toggle in self._look.items():
            toggle.value = getattr(state.look, key)
        names = {at: f"{at + 1}. {each.original.name}" for at, each in enumerate(state.reviews)}
        self._files.set_options(names, value=state.at if names else None)

        is_out_of_date = bool(review and state.is_out_of_date(review))
        self._apply.visible = is_out_of_date and isinstance(original, Upload)
        if isinstance(original, RunFile):
            self._warning.text = (
                RUN_NOT_REPEATED if is_out_of_date else as_sentence(original.warning)
            )
        else:
            self._warning.text = NOT_APPLIED if is_out_of_date else ""
        self._notice.visible = bool(self._warning.text)

    async def _take(self, files: list[File]) -> None:
        """A second drop waits for the first. After Cancel, the files that were done are kept."""
        async with self._turn:
            self._waiting += files
            if not await self._can_search():
                return
            files, self._waiting = self._waiting, []
            look, done, failures = self.state.look, list[Upload](), list[str]()

            def anonymize(progress: Progress) -> None:
                for count, file in enumerate(files):
                    progress("Anonymizing", count, len(files) if len(files) > 1 else None)
                    try:
                        done.append(
                            open_upload(Frames(file.path, file.name), look, self._search, progress)
                        )
                    except FacegraftError as error:
                        failures.append(self.tab.describe(error))
                        file.remove()

            await self._drop.work.run("Anonymizing", anonymize)
            if failures:
                self._drop.work.complain(" ".join(failures))
        await self.finish(self.state.with_uploads(list(done)))

    async def _can_search(self) -> bool:
        """The full search needs a download. Where that fails, the bundled one is offered."""

        def fetch(_: Progress) -> bool:
            check_search(self._search)
            return True

        is_ready = await self._drop.work.run("Fetching the face detector", fetch)
        self._offer.visible = not is_ready
        return bool(is_ready)

    async def _use_bundled_search(self) -> None:
        self._search, self._bundled.visible = "bundled", True
        await self._take([])

    def _go_to(self, at: int | None) -> Awaitable[None] | None:
        return None if at is None else self.select(self.state.showing(at))

    def _go_by(self, step: int) -> Awaitable[None] | None:
        return self._go_to(self.state.at + step)

    def _go_to_frame(self, frame: int) -> Awaitable[None] | None:
        return self.select(replace(self.state, frame=frame))

    def _restyle(self, key: str, value: Any) -> Awaitable[None] | None:
        return self.change(replace(self.state, look=replace(self.state.look, **{key: value})))

    def _revise(self, revise: Callable[[Review], Review]) -> Awaitable[None] | None:
        """A click is about the file on the stage, even while another is on its way there."""
        return (
            self.change(self.state.revised(self._shown.original, revise)) if self._shown else None
        )

    def _decide(self, index: int, status: Status) -> Awaitable[None] | None:
        try:
            if shown := self._revise(lambda review: review.deciding(index, status)):
                return shown
        except InputError as error:
            self._work.complain(as_sentence(str(error)))
        self._show_faces()
        return None

    def _remove_box(self, drawn: DrawnBox) -> Awaitable[None] | None:
        return self._revise(lambda review: review.without_box(drawn))

    def _toggle(self, event: events.GenericEventArguments) -> Awaitable[None] | None:
        if not (shown := self._shown):
            return None
        entry = next((each for each in shown.entries if each.number == event.args["number"]), None)
        if entry is None:
            near_miss = shown.original.first.near_miss
            return self._add(near_miss.box) if near_miss and not event.args["number"] else None
        if isinstance(entry.subject, DrawnBox):
            return self._remove_box(entry.subject)
        is_spared = entry.outcome.status == "spared"
        return self._decide(entry.subject, "replaced" if is_spared else "spared")

    async def _add(self, edges_px: Sequence[float]) -> None:
        left, top, right, bottom = map(round, edges_px)
        if not (self._shown and left < right and top < bottom):
            return
        original, frame, place = self._shown.original, self._shown.frame, (left, top, right, bottom)
        drawn = DrawnBox.on_photo(place)
        if original.frames.count > 1:
            async with self._turn:  # A second box must not overtake the first.
                follow = partial(follow_box, original.frames, frame, place)
                if not (rows := await self._following.run("Following the box", follow)):
                    return
            drawn = DrawnBox(place, frame, tuple(rows))
        if shown := self.change(self.state.revised(original, lambda it: it.with_box(drawn))):
            await shown

    def _shown_upload(self) -> tuple[Upload, Request] | None:
        review = self.state.review
        if review and isinstance(review.original, Upload):
            return review.original, self.state.request(review)
        return None

    async def _render(self) -> None:
        if (asked := self._shown_upload()) and not self._work.is_busy:
            await self._work.run("Anonymizing", partial(Upload.result, *asked))
            await self.refresh()

    async def _save(self) -> None:
        if asked := self._shown_upload():
            upload, request = asked
            await self._saving_one.save(
                "Anonymizing",
                renamed(upload.name, "anonymized"),
                lambda to, tell: shutil.copyfile(upload.result(request, tell).path, to),
            )
            await self.refresh()

    async def _save_all(self) -> None:
        await self._saving.save("Anonymizing", "anonymized.zip", partial(_zip, self.state.uploads))
        await self.refresh()

    async def _save_corrections(self) -> None:
        table = self.state.table
        await self._saving.save("Saving", "corrections.csv", lambda to, _: to.write_bytes(table()))


def _marks(shown: _Shown) -> list[Mark]:
    """The largest first, so that a box does not take the clicks of the faces in it."""
    marks, here = [], (None, shown.frame)
    for entry in shown.entries:
        face = entry.outcome
        place, kind = face.box if face.frame in here else None, str(face.status)
        if isinstance(drawn := entry.subject, DrawnBox):
            place = next((row.box for row in drawn.rows if row.lasts(shown.frame)), None)
            kind += " boxed"
        if place:
            marks.append(Mark(entry.number, place, f"{title_of(entry)}, {face.status}", kind))
    missed = shown.original.first.near_miss
    if missed and missed.frame in here and all(mark.box != missed.box for mark in marks):
        marks.append(Mark(0, missed.box, "Perhaps a face. Hide it", "missed"))
    return sorted(marks, key=lambda mark: mark.box[0] - mark.box[2])


def _zip(uploads: dict[Upload, Request], path: Path, progress: Progress) -> None:
    """The files are numbered, since two uploads may have one name."""
    with ZipFile(path, "w") as archive:
        for done, (upload, request) in enumerate(uploads.items()):
            progress("Anonymizing", done, len(uploads))
            result = upload.result(request, progress).path
            archive.write(result, f"{done + 1}-{upload.path.stem}{result.suffix}")
