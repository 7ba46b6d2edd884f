"""Swap: sources and a target in, faces paired, before beside after, and the result out."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from nicegui import ui

from facegraft.method import PRESETS
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import Photo
from facegraft.studio.editing.swap import Recipe, SwapState
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.results import Download, Preview
from facegraft.studio.stage import Mark, Stage, detail_of
from facegraft.studio.tabs import Tab
from facegraft.studio.view import View
from facegraft.studio.views.swap_inputs import photo_drop, take_samples
from facegraft.studio.widgets import (
    Chips,
    box,
    button,
    field,
    hint,
    placeholder,
    renamed,
    section,
    slider,
)
from facegraft.studio.work import Work

WHOSE = {"target": "Target's", "source": "Source's"}
LOOK = {
    "name": ("Method", {name: name.title() for name in PRESETS}),
    "region": ("Region", {"face": "Face", "eyes": "Eyes", "mouth": "Mouth"}),
    "skin": ("Skin", WHOSE),
    "expression": ("Expression", WHOSE),
}
"""The name and the options of each choice, by its field of `Method`."""


class SwapView(View[SwapState]):
    def __init__(self, tab: Tab, history: History[SwapState]) -> None:
        super().__init__(tab, history)
        self._before = lru_cache(1)(patch_of)
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._preview, opening = Preview(tab, self.refresh), Work(tab)
            with placeholder(
                "face_retouching_natural",
                "Put a face into another photo",
                "Give a source, whose face is taken, and a target photo or video that gets it.",
            ) as self._welcome:
                button("Try the samples", None, lambda: take_samples(self, opening), main=True)
            self._missed = ui.label().classes("warning").props("role=status")
            self._stage = Stage("Result", tab)
            self._stage.on("mark", lambda event: self._pair(event.args["number"]))
            self._player = box("player", "video").props("controls aria-label='Swapped video'")
        with self.foot:
            self._size = hint()
            self._saving = Download(tab, lambda: self.state.recipe)
            self._download = button("Download", "download", self._save, main=True)
        self._show_controls()

    def _build_panel(self) -> None:
        with section("Sources: the faces to take"):
            self._source = photo_drop(self, "source")
            self._donors, self._source_hint = Chips(self._choose), hint()
            self._remove = button(
                "Remove this source", None, lambda: self.change(self.state.without_source())
            )
        with section("Target: where they go"):
            self._target = photo_drop(self, "target")
            self._hosts, self._target_hint = Chips(self._pair), hint()
        with section("Look"):
            self._look = {
                key: field(name, options, partial(self._restyle, key))
                for key, (name, options) in LOOK.items()
            }
            # Only letting go of it is a change, so that one drag is one step to undo.
            self._strength = slider("Strength", 0, 100, 100, lambda: None).props("label")
            self._strength.on("change", lambda event: self._restyle("strength", event.args / 100))

    async def show(self) -> None:
        self._show_controls()
        if not (recipe := self.state.recipe):
            self._preview.blank()
            return
        target = recipe.target

        def draw(_: object) -> tuple[Patch, Patch | None]:
            before = self._before(target.preview)
            if not recipe.donors:
                return before, None
            return patch_of(recipe.preview(target.preview)), before

        if patches := await self._preview.draw(recipe, "Swapping", draw):
            self._stage.show(
                patches[0],
                before=patches[1],
                parting_px=_parting_px(target),
                detail=detail_of(lambda: (recipe.result(), target.picture)),
            )
            self._stage.set_marks(_marks(recipe))

    def _show_controls(self) -> None:
        state = self.state
        source, target, recipe = state.photo("source"), state.target, state.recipe
        video = self._saving.finished if target and target.video else None
        self._player.props["src"] = video and self.tab.url_of(video)
        self._welcome.visible, self._player.visible = not target, bool(video)
        self._stage.visible = bool(target) and not video
        self._download.enabled = bool(state.pairs)
        for key, toggle in self._look.items():
            toggle.value = getattr(state.method, key)
        self._strength.value = round(100 * state.method.strength)

        numbers = {face: number for number, face in enumerate(state.tray, 1)}
        chosen = [numbers[state.chosen]] if state.chosen else []
        self._source.holds(source.picture.name if source else "")
        self._donors.show(dict(enumerate(state.tray.values(), 1)), "Source face", chosen)
        self._source_hint.text = "Choose a face, then click where it goes." * (len(numbers) > 1)
        self._remove.visible = len(state.sources) > 1

        hosts = target.thumbnails if target else {}
        badges = {host: self._donors.urls[numbers[donor]] for host, donor in state.pairs.items()}
        self._target.holds(target.picture.name if target else "")
        self._hosts.show(hosts, "Target face", state.pairs, badges)
        self._target_hint.text = "Click a face to replace it, again to undo." * (len(hosts) > 1)

        is_still = bool(target and target.video and not video)
        self._download.text = "Swap the video and download" if is_still else "Download"
        self._size.text = _size(target, is_still=is_still) if target else ""
        missed = recipe.missed_frame_count if recipe and recipe.donors else 0
        self._missed.text = bool(missed) * (
            f"In {missed} frames there are faces, and none is swapped. After a cut, a person counts"
            " as a new face, so click each of theirs in the list."
        )

    def _choose(self, number: int) -> Awaitable[None] | None:
        state = self.state.choosing(list(self.state.tray)[number - 1])
        return self.select(state) if state.pairs == self.state.pairs else self.change(state)

    def _pair(self, host: int) -> Awaitable[None] | None:
        # A mark can outlast its photo on a preview that is out of date.
        is_there = self.state.target and host in self.state.target.thumbnails
        return self.change(self.state.toggled(host)) if is_there else None

    def _restyle(self, key: str, value: Any) -> Awaitable[None] | None:
        look = {each: getattr(self.state.method, each) for each in (*LOOK, "strength")}
        look[key] = value
        return self.change(replace(self.state, method=replace(PRESETS[look["name"]], **look)))

    async def _save(self) -> None:
        if recipe := self.state.recipe:
            await save_result(self._saving, recipe)
            self._show_controls()


async def save_result(download: Download, recipe: Recipe) -> None:
    name = recipe.target.picture.name
    if recipe.target.video:
        await download.save(
            "Swapping the video", renamed(name, "swapped", ".mp4"), recipe.write_video
        )
    else:
        name = renamed(name, "swapped")
        await download.save("Swapping at full size", name, lambda to, _: recipe.result().save(to))


def _size(target: Photo, *, is_still: bool) -> str:
    height, width = target.picture.pixels.shape[:2]
    size = f"Full size, {width} x {height} px, labelled as altered."
    if target.picture.following:
        return f"{size} It holds only the first frame or page."
    return f"{size} The preview is of one frame." if is_still else size


def _parting_px(target: Photo) -> float:
    """Through the only face. Among several, a slider in the middle would hide half the swaps."""
    return target.faces[1].found.centre_px[0] if list(target.faces) == [1] else 0


def _marks(recipe: Recipe) -> list[Mark]:
    """A photo's only face needs none."""
    return [
        Mark(
            n, face.found.bounds_px, f"Face {n}", "quiet paired" if n in recipe.donors else "quiet"
        )
        for n, face in recipe.target.faces.items()
        if len(recipe.target.thumbnails) > 1
    ]
