"""Swap: two files in, faces paired, before beside after, and the result out."""

from dataclasses import replace

from nicegui import ui

from facegraft.method import PRESETS
from facegraft.studio.desk import Desk
from facegraft.studio.editing.photo import DraftPhoto
from facegraft.studio.editing.swap import DraftSwap
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.stage import Mark, Stage
from facegraft.studio.tabs import File, Tab
from facegraft.studio.widgets import (
    Chips,
    View,
    box,
    button,
    choice,
    hint,
    placeholder,
    renamed,
    section,
)
from facegraft.studio.work import Work

METHODS = {name: name.title() for name in PRESETS}
WHOSE = {"target": "Target's", "source": "Source's"}
NO_FACE = "No face was found. You can place one in Correct."


class SwapView(View):
    def __init__(self, tab: Tab, desk: Desk) -> None:
        super().__init__(tab)
        self._desk = desk
        self._chosen: tuple[object, int] | None = None
        """A source's picture, and the face of it that a click on the target hands out."""
        self._before: tuple[object, Patch] | None = None
        self._shown: DraftSwap | None = None
        self._video: tuple[DraftSwap, File] | None = None
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._work = Work(tab)
            with placeholder(
                "face_retouching_natural",
                "Put a face into another photo",
                "Give a source, whose face is taken, and a target photo or video that gets it.",
            ) as self._welcome:
                button("Try the samples", None, self._take_samples, main=True)
            self._stage = Stage("Result", detail_work=Work(tab))
            self._stage.on("mark", lambda event: self._pair(event.args["number"]))
            self._player = box("player", "video").props("controls aria-label='Swapped video'")
        self._show_controls()

    def _build_panel(self) -> None:
        with section("Source: the face to take"):
            self._source = self._desk.drop(self.tab, "source", self.refresh)
            self._donors, self._source_hint = Chips(self._choose), hint()
        with section("Target: where it goes"):
            self._target = self._desk.drop(self.tab, "target", self.refresh)
            self._hosts, self._target_hint = Chips(self._pair), hint()
        with section("Look"):
            self._look = {}
            for name, options in ("Method", METHODS), ("Skin", WHOSE), ("Expression", WHOSE):
                with box("field"):
                    ui.label(name)
                    self._look[name] = choice(name, options, self._restyle)
        with box("section last"):
            self._saving = Work(self.tab)
            self._download = button("Download", "download", self._save, main=True)
            self._size = hint()

    async def refresh(self) -> None:
        self._show_controls()
        draft, known = self._desk.draft, self._before
        if not (target := draft.target) or draft is self._shown:
            return

        def preview(_: object) -> tuple[Patch, Patch]:
            before = known[1] if known and known[0] is target.preview else patch_of(target.preview)
            return before, patch_of(draft.preview(target.preview)) if draft.pairs else before

        if patches := await self._work.run("Swapping", preview):
            self._before, self._shown = (target.preview, patches[0]), draft
            self._stage.show(
                patches[1],
                before=patches[0] if draft.pairs else None,
                parting_px=_parting_px(target),
                full_size=lambda: (draft.result, target.picture),
            )
            self._stage.set_marks(_marks(draft, target))

    def _show_controls(self) -> None:
        draft = self._desk.draft
        source, target = draft.source, draft.target
        if self._video and self._video[0] is not draft:
            self._video[1].remove()
            self._video = None
        self._player.props["src"] = self._video and self.tab.url_of(self._video[1])
        self._welcome.visible, self._player.visible = not target, bool(self._video)
        self._stage.visible = bool(target) and not self._video
        self._download.enabled = bool(draft.pairs)
        if source:
            self._source.holds(source.picture.name)
            self._donors.show(source.thumbnails, "Source face", [self._donor()])
            self._source_hint.text = _advice(source, "Choose a face, then click where it goes.")
        if target:
            self._target.holds(target.picture.name)
            badges = {host: self._donors.urls[donor] for host, donor in draft.pairs.items()}
            self._hosts.show(target.thumbnails, "Target face", draft.pairs, badges)
            self._target_hint.text = _advice(target, "Click a face to replace it, again to undo.")
            height, width = target.picture.pixels.shape[:2]
            is_still = target.video and not self._video
            self._download.text = "Swap the video and download" if is_still else "Download"
            self._size.text = f"Full size, {width} x {height} px, labelled as altered."
            if is_still:
                self._size.text += " The preview is of one frame."

    def _donor(self) -> int | None:
        source = self._desk.draft.source
        if source and self._chosen and self._chosen[0] is source.picture:
            return self._chosen[1]
        return source.main if source else None

    async def _take_samples(self) -> None:
        await self._desk.take_samples(self._work)
        await self.refresh()

    async def _choose(self, donor: int) -> None:
        draft = self._desk.draft
        assert draft.source
        self._chosen = draft.source.picture, donor
        if draft.target and len(draft.target.thumbnails) == 1:
            self._desk.draft = replace(draft, pairs={1: donor})
        await self.refresh()

    async def _pair(self, host: int) -> None:
        if donor := self._donor():
            self._desk.draft = self._desk.draft.toggled(host, donor)
            await self.refresh()

    async def _restyle(self) -> None:
        name, skin, expression = (toggle.value for toggle in self._look.values())
        method = replace(PRESETS[name], skin=skin, expression=expression)
        self._desk.draft = replace(self._desk.draft, method=method)
        await self.refresh()

    async def _save(self) -> None:
        draft = self._desk.draft
        if not (draft.target and draft.target.video):
            await self._desk.download_picture(self._saving)
            return
        name = renamed(draft.target.picture.name, "swapped", ".mp4")
        if self._video:
            ui.download.from_url(self.tab.url_of(self._video[1]), name)
            return
        video = await self._saving.download("Swapping the video", name, draft.write_video)
        if video and draft is self._desk.draft:
            self._video = draft, video
            self._show_controls()


def _advice(photo: DraftPhoto, for_several: str) -> str:
    count = len(photo.thumbnails)
    return for_several if count > 1 else "" if count else NO_FACE


def _parting_px(target: DraftPhoto) -> float:
    """Through the only face. Among several, a slider in the middle would hide half the swaps."""
    return target.faces[1].found.centre_px[0] if list(target.faces) == [1] else 0


def _marks(draft: DraftSwap, target: DraftPhoto) -> list[Mark]:
    """A photo's only face needs none."""
    return [
        Mark(n, face.found.bounds_px, f"Face {n}", "quiet paired" if n in draft.pairs else "quiet")
        for n, face in target.faces.items()
        if len(target.thumbnails) > 1
    ]
