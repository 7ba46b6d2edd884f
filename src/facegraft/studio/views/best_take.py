"""Best take: one photo of a burst, in which whoever blinks has their eyes from another."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field, replace

from nicegui import ui

from facegraft.jobs.best_take.burst import Burst, Plan, Take
from facegraft.media.picture import Picture
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import PREVIEW_PX, THUMBNAIL_PX
from facegraft.studio.editing.window import window_on
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.results import Download, Preview
from facegraft.studio.stage import Stage, detail_of
from facegraft.studio.tabs import File, Tab
from facegraft.studio.view import View
from facegraft.studio.widgets import (
    Chips,
    Drop,
    box,
    button,
    hint,
    placeholder,
    renamed,
    section,
)

MOST_BURSTS = 2
"""That the history keeps for Undo, since each holds all of its photos."""


@dataclass(frozen=True)
class Choices:
    burst: Burst
    thumbnails: Mapping[int, Picture]
    base: int
    takes: Mapping[int, int] = field(default_factory=dict)
    """For each face of the base that the user has decided on, its photo."""

    def plan(self) -> Plan:
        return self.burst.plan(base=self.base, takes=self.takes)


class BestTakeView(View[Choices | None]):
    def __init__(self, tab: Tab) -> None:
        super().__init__(
            tab,
            History(
                None,
                is_too_large=lambda states: (
                    len({each.burst for each in states if each}) > MOST_BURSTS
                ),
            ),
        )
        with self.panel:
            with section("Burst"):
                self._drop = Drop(
                    tab, "Photos of a burst", "Drop two or more", self._take, multiple=True
                )
                self._photos, self._advice = Chips(self._choose_base), hint()
            with section("Faces, from left to right") as self._list:
                self._rows = box("group")
        with self.main, box("pane"):
            self._preview = Preview(tab, self.refresh)
            with placeholder(
                "burst_mode",
                "Make one photo of a burst",
                "Drop several shots of one group. Whoever blinks or looks away gets their own eyes"
                " from a better shot.",
            ) as self._welcome:
                pass
            self._stage = Stage("Best take", tab)
        with self.foot:
            hint()
            self._saving = Download(tab, lambda: self.state)
            self._download = button("Download", "download", self._save, main=True)

    async def show(self) -> None:
        choices = self.state
        self._welcome.visible = not choices
        self._stage.visible = self._list.visible = self._download.enabled = bool(choices)
        self._advice.text = "The marked photo is the base. Click another to start from it." * bool(
            choices
        )
        if not choices:
            self._photos.show({}, "Photo", [])
            self._preview.blank()
            return
        self._photos.show(choices.thumbnails, "Photo", [choices.base])
        base = choices.burst.pictures[choices.base - 1]

        def draw(_: object) -> tuple[Plan, Picture, list[Patch]]:
            plan = choices.plan()
            result = choices.burst.draw(plan)
            return plan, result, [patch_of(window_on(each, PREVIEW_PX)) for each in (result, base)]

        if drawn := await self._preview.draw(choices, "Composing", draw):
            plan, result, (after, before) = drawn
            self._stage.show(after, before=before, detail=detail_of(lambda: (result, base)))
            with self._rows.clear():
                for take in plan.takes:
                    self._row(choices, take)

    def _row(self, choices: Choices, take: Take) -> None:
        options = {choices.base: "As it is"} | {
            photo: f"{take.region.title() if photo == take.photo else 'Face'} from photo {photo}"
            for photo in take.shown_in
        }
        select = ui.select(options, value=take.photo or choices.base).props("dense outlined")
        select.label = f"Face {take.face} {take.fault or ''}".strip()
        select.on_value_change(lambda event: self._choose_take(choices, take.face, event.value))

    def _choose_take(self, shown: Choices, face: int, photo: int) -> Awaitable[None] | None:
        """A face's number means something only in the base that it was shown with."""
        now = self.state
        if not now or (now.burst, now.base) != (shown.burst, shown.base):
            return None
        return self.change(replace(now, takes={**now.takes, face: photo}))

    def _choose_base(self, photo: int) -> Awaitable[None] | None:
        if not self.state or photo == self.state.base:
            return None
        return self.change(replace(self.state, base=photo, takes={}))

    async def _take(self, files: list[File]) -> None:
        def analyse(_: object) -> Choices:
            burst = Burst([file.take_picture() for file in files])
            small = (window_on(each, THUMBNAIL_PX).picture for each in burst.pictures)
            return Choices(burst, dict(enumerate(small, 1)), burst.plan().base)

        if choices := await self._drop.work.run("Comparing the faces", analyse):
            await self.finish(choices)

    async def _save(self) -> None:
        if choices := self.state:
            name = choices.burst.pictures[choices.base - 1].name
            await self._saving.save(
                "Composing",
                renamed(name, "best"),
                lambda to, _: choices.burst.draw(choices.plan()).save(to),
            )
