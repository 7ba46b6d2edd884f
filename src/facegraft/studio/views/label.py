"""Label: click the regions of a video's frames in or out of the face (Nirkin et al., figure 3)."""

import asyncio
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nicegui import events, ui

from facegraft.media.files import VIDEO_SUFFIXES
from facegraft.studio.editing.label_view import tinted_regions
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.stage import Stage
from facegraft.studio.tabs import File, Tab
from facegraft.studio.widgets import Drop, View, box, button, confirm, hint, placeholder, section
from facegraft.studio.work import Work
from facegraft.training.label_set import LabelSet
from facegraft.training.video_labels import label_video
from facegraft.video.editing import Progress

FRAME_COUNT, MOST_FRAMES = 20, 500
STEP_KEYS = {"n": 1, "PageDown": 1, "p": -1, "PageUp": -1}


class LabelView(View):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._set = tab.settings.label_set or LabelSet(tab.folder / "labels")
        self._names: list[str] = []
        self._shown: str | None = None
        self._turn = asyncio.Lock()
        """Every click counts, so they wait in line where other edits would overtake each other."""
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._work = Work(tab)
            with placeholder(
                "ads_click",
                "Teach the segmenter from a video",
                "Each frame is cut into regions that move together. You click them in or out of"
                " the face.",
            ) as self._welcome:
                pass
            self._stage = Stage("Frame to label").on("pick", self._toggle)
            self._stage.use("pick")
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
            self._position = ui.slider(min=1, max=1, value=1, on_change=self.refresh)
            self._position.props("aria-label=Frame")
            with box("line"):
                self._back = button("Previous", "chevron_left", lambda: self._step(-1))
                self._forward = button("Next", "chevron_right", lambda: self._step(1))
            hint("Green is the face. Click a region to take it in or out. N and P change frames.")
            button("Drop this frame", "delete", self._remove)
        with box("section last"):
            self._saving = Work(self.tab)
            self._download = button("Download the set", "download", self._save, main=True)
            if self.tab.settings.label_set:
                hint(f"Every click is saved in {self._set.folder}.")
            else:
                hint("The set goes when this tab closes, so download it first.")

    async def refresh(self) -> None:
        await self._change(lambda: None)

    async def _change(self, change: Callable[[], object]) -> None:
        """Make a change to the set, and then show the frame that the slider is at."""

        def draw(_: Progress) -> tuple[list[str], int, Patch | None]:
            change()
            names = self._set.names
            at = min(int(self._position.value or 1), len(names))
            return names, at, patch_of(tinted_regions(self._set, names[at - 1])) if at else None

        async with self._turn:
            if drawn := await self._work.run("Drawing", draw):
                self._show(*drawn)

    def _show(self, names: list[str], at: int, patch: Patch | None) -> None:
        self._names, self._shown = names, names[at - 1] if at else None
        self._welcome.visible = not names
        self._stage.visible = self._browser.visible = self._download.enabled = bool(names)
        self._caption.text = f"Frame {at} of {len(names)}: {self._shown}"
        self._position.props["max"] = max(len(names), 1)
        if (self._position.value or 1) > len(names) > 0:
            self._position.value = len(names)
        self._back.enabled, self._forward.enabled = at > 1, at < len(names)
        if patch:
            self._stage.show(patch)

    async def _take(self, files: list[File]) -> None:
        video, count = files[0], min(int(self._count.value or FRAME_COUNT), MOST_FRAMES)

        def label(progress: Progress) -> LabelSet:
            try:
                return label_video(
                    video.path,
                    self._set.folder,
                    frames=count,
                    progress=partial(progress, "Labelling"),
                )
            finally:
                video.remove()

        if await self._drop.work.run("Labelling", label):
            self._drop.holds(video.name)
        await self.refresh()

    def _step(self, by: int) -> None:
        self._position.value = max(min((self._position.value or 1) + by, len(self._names)), 1)

    def _shortcut(self, event: events.KeyEventArguments) -> None:
        is_plain = event.action.keydown and not (event.modifiers.ctrl or event.modifiers.meta)
        if self.visible and is_plain and event.key.name in STEP_KEYS:
            self._step(STEP_KEYS[event.key.name])

    async def _toggle(self, event: events.GenericEventArguments) -> None:
        if name := self._shown:
            x_px, y_px = event.args["x"], event.args["y"]
            await self._change(lambda: self._set.toggle_region(name, x_px, y_px))

    async def _remove(self) -> None:
        if (name := self._shown) and await confirm(f"Drop {name} from the set?", "Drop"):
            await self._change(lambda: self._set.remove(name))

    async def _save(self) -> None:
        def pack(path: Path, _: Progress) -> None:
            shutil.make_archive(str(path.with_suffix("")), "zip", self._set.folder)

        await self._saving.download("Packing", "label-set.zip", pack)
