"""Label: click the regions of a video's frames in or out of the face (Nirkin et al., figure 3)."""

import asyncio
import shutil
from collections.abc import Awaitable
from functools import partial
from pathlib import Path

from nicegui import events, ui

from facegraft.media.files import VIDEO_SUFFIXES
from facegraft.studio.editing.history import History
from facegraft.studio.editing.label_view import tinted_regions
from facegraft.studio.editing.labels import NewFrames, removing, toggling
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.results import Download, Preview
from facegraft.studio.stage import Stage
from facegraft.studio.tabs import File, Tab
from facegraft.studio.view import View
from facegraft.studio.widgets import Drop, box, button, hint, placeholder, section
from facegraft.studio.work import Work
from facegraft.training.label_set import LabelSet
from facegraft.video.editing import Progress

FRAME_COUNT, MOST_FRAMES = 20, 500
STEP_KEYS = {"n": 1, "PageDown": 1, "p": -1, "PageUp": -1}


class LabelView(View[int]):
    """Its state is the number of the frame that is shown, from 1. The set is on disk."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab, History(1))
        self._set = tab.settings.label_set or LabelSet(tab.folder / "labels")
        self._names: list[str] = []
        self._shown: str | None = None
        self._turn = asyncio.Lock()
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._preview, self._work = Preview(tab, self.refresh), Work(tab)
            with placeholder(
                "ads_click",
                "Teach the segmenter from a video",
                "Each frame is cut into regions that move together. You click them in or out of"
                " the face.",
            ) as self._welcome:
                pass
            self._stage = Stage("Frame to label", tab).on("pick", self._toggle)
            self._stage.use("pick")
        with self.foot:
            if tab.settings.label_set:
                hint(f"Every click is saved in {self._set.folder}.")
            else:
                hint("The set goes when this tab closes, so download it first.")
            self._saving = Download(tab, lambda: self.history.past[-1:])
            self._download = button("Download the set", "download", self._save, main=True)
        ui.keyboard(self._shortcut, ignore=["input"])

    def _build_panel(self) -> None:
        with section("Video"):
            self._drop = Drop(
                self.tab, "Video to label", "Drop a video", self._take, suffixes=VIDEO_SUFFIXES
            )
            self._count = ui.number("Frames to take", value=FRAME_COUNT, min=1, max=MOST_FRAMES)
            self._count.props("outlined dense")
        with section("Frames") as self._browser:
            self._caption = ui.label().props("role=status")
            self._position = ui.slider(
                min=1, max=1, value=1, on_change=lambda event: self._go_to(event.value)
            )
            self._position.props("aria-label=Frame")
            with box("line"):
                self._back = button("Previous", "chevron_left", lambda: self._go_by(-1))
                self._forward = button("Next", "chevron_right", lambda: self._go_by(1))
            hint("Green is the face. Click a region to take it in or out. N and P change frames.")
            button("Drop this frame", "delete", self._remove)

    async def show(self) -> None:
        wanted = self.state

        def draw(_: Progress) -> tuple[list[str], int, Patch | None]:
            names = self._set.names
            at = min(wanted, len(names))
            return names, at, patch_of(tinted_regions(self._set, names[at - 1])) if at else None

        # Another tab may have changed the set, so no earlier picture counts as up to date.
        if drawn := await self._preview.draw(object(), "Drawing", draw):
            self._show(*drawn)

    def _show(self, names: list[str], at: int, patch: Patch | None) -> None:
        self.history.state = max(at, 1)
        self._names, self._shown = names, names[at - 1] if at else None
        self._welcome.visible = not names
        self._stage.visible = self._browser.visible = self._download.enabled = bool(names)
        self._caption.text = f"Frame {at} of {len(names)}: {self._shown}"
        self._position.props["max"] = max(len(names), 1)
        self._position.value = self.state
        self._back.enabled, self._forward.enabled = at > 1, at < len(names)
        if patch:
            self._stage.show(patch)

    async def _take(self, files: list[File]) -> None:
        video, count = files[0], min(int(self._count.value or FRAME_COUNT), MOST_FRAMES)

        frames = NewFrames(self._set, self.tab.new_folder())
        await self._drop.work.run(
            "Labelling",
            lambda tell: frames.take(video.path, video.name, count, partial(tell, "Labelling")),
        )
        video.remove()
        if exchange := frames.adding():  # After Cancel, the frames that were done.
            self._drop.holds(video.name)
            await self.finish(self.state, exchange)

    def _go_to(self, number: float | None) -> Awaitable[None] | None:
        return self.select(max(min(int(number or 1), len(self._names)), 1))

    def _go_by(self, step: int) -> Awaitable[None] | None:
        return self._go_to(self.state + step)

    def _shortcut(self, event: events.KeyEventArguments) -> Awaitable[None] | None:
        is_plain = event.action.keydown and not (event.modifiers.ctrl or event.modifiers.meta)
        if self.visible and is_plain and event.key.name in STEP_KEYS:
            return self._go_by(STEP_KEYS[event.key.name])
        return None

    async def _toggle(self, event: events.GenericEventArguments) -> None:
        if name := self._shown:
            place_px = event.args["x"], event.args["y"]
            toggle = partial(toggling, self._set, name, place_px, self.tab.new_folder())
            async with self._turn:  # Every click counts, so none may overtake another.
                if exchange := await self._work.run("Drawing", lambda _: toggle()):
                    await self.finish(self.state, exchange)

    def _remove(self) -> Awaitable[None] | None:
        if name := self._shown:
            self._shown = None
            return self.change(self.state, removing(self._set, name, self.tab.new_folder()))
        return None

    async def _save(self) -> None:
        def pack(path: Path, _: Progress) -> None:
            shutil.make_archive(str(path.with_suffix("")), "zip", self._set.folder)

        if not self._saving.is_busy:
            self._saving.discard()  # Another tab may have changed the set.
        await self._saving.save("Packing", "label-set.zip", pack)
