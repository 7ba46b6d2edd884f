"""Correct: the seven feature points and the masks of one face, by hand."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace

from nicegui import events, ui

from facegraft.model.mask import Box
from facegraft.model.segmentation import Part
from facegraft.perception.guided import MIN_POINT_COUNT, NAMED_POINTS
from facegraft.studio.editing.face import EditedFace, Move, Point, Stroke
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import Photo
from facegraft.studio.editing.swap import Placing, Role, SourceFace, SwapState
from facegraft.studio.editing.tints import TINTS, tinted
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import patch_of
from facegraft.studio.results import Preview
from facegraft.studio.stage import DETAIL_PX, Stage
from facegraft.studio.tabs import Tab
from facegraft.studio.view import View
from facegraft.studio.views.outcome import Outcome
from facegraft.studio.views.swap_inputs import photo_drop, take_samples
from facegraft.studio.widgets import Chips, box, button, choice, hint, placeholder, section, slider
from facegraft.studio.work import Work

ROLES: dict[Role, str] = {"target": "Target", "source": "Source"}
BRUSHES = {"Hair": Part.HAIR, "Occluder": Part.OTHER, "Face": Part.FACE}
TOOLS = {
    "Points": "Drag a point to where it belongs, or focus it and press the arrow keys.",
    "Hair": "Paint hair that lies over the face.",
    "Occluder": "Paint a hand, a microphone or anything else in front of the face.",
    "Face": "Paint skin that was wrongly left out.",
}
NO_PHOTO = "The photos of the Swap view appear here."
PHOTOS_ONLY = "Corrections are for photos. A video or a .face file is used as it is."
SMALLEST_BRUSH, LARGEST_BRUSH, FIRST_BRUSH = 6, 40, 12
"""In percent of the face's width. The matte would smooth a finer line away."""


class CorrectView(View[SwapState]):
    def __init__(self, tab: Tab, history: History[SwapState]) -> None:
        super().__init__(tab, history)
        with self.panel:
            self._build_panel()
        with self.main:
            with box("pane"):
                self._preview, self._fitting = Preview(tab, self.refresh), Work(tab)
                self._tool = choice(
                    "Tool", {name: name for name in TOOLS}, lambda _: self.refresh()
                )
                self._stage = Stage("Photo to correct", tab)
                with placeholder("brush", "Correct a face by hand", "") as self._welcome:
                    self._absence = ui.label()
                    self._samples = button(
                        "Try the samples",
                        None,
                        lambda: take_samples(self, self._fitting),
                        main=True,
                    )
            self._outcome = Outcome(tab, history, self.foot)
        self._stage.on("move", self._move).on("stroke", self._paint).on("pick", self._place)

    def _build_panel(self) -> None:
        with section("Photo"):
            self._role = choice(
                "Photo", ROLES, lambda role: self.select(replace(self.state, role=role))
            )
            self._drops = {}
            for role in ROLES:
                with box("group") as group:
                    self._drops[role] = group, photo_drop(self, role)
            self._faces = Chips(self._choose)
            self._add = button("Place a missed face", "add", lambda: self._set_points({}))
        with section("Place a face") as self._placing_controls:
            self._prompt = ui.label().props("role=status")
            hint("Left and right are the picture's. Four of the seven points are enough.")
            with box("line"):
                self._skip = button("Skip", None, lambda: self._next_point(None))
                button("Cancel", None, lambda: self.change(self._not_placing))
        with section("Tool") as self._tools:
            self._advice = hint()
            with box("group") as self._brush_controls:
                self._brush = slider(
                    "Brush", SMALLEST_BRUSH, LARGEST_BRUSH, FIRST_BRUSH, self._show_controls
                )
                with box("line"):
                    for name, part in BRUSHES.items():
                        hint(name).classes("key").style(f"--colour: rgb{TINTS[part]}")

    @property
    def _placing(self) -> Placing | None:
        return self.state.placing.get(self.state.role)

    @property
    def _not_placing(self) -> SwapState:
        return self.state.with_placing(self.state.role, None)

    @property
    def _photo(self) -> Photo | None:
        photo = self._placing.photo if self._placing else self.state.photo(self.state.role)
        return photo if photo and photo.is_correctable else None

    async def show(self) -> None:
        self._show_controls()
        await asyncio.gather(self._draw(), self._outcome.draw())

    async def _draw(self) -> None:
        photo, face, method = self._photo, self.state.face, self.state.method
        if not photo:
            self._preview.blank()
            return
        is_painting = self._tool.value in BRUSHES

        def shown(window: Window) -> Window:
            return tinted(window, face, method) if face and is_painting else window

        def detail(part: Box) -> list[Window]:
            return [shown(window_on(photo.picture, DETAIL_PX, part))]

        if patch := await self._preview.draw(
            (photo.picture, face, method, is_painting),
            "Fitting",
            lambda _: patch_of(shown(face.close_up if face else photo.preview)),
        ):
            self._stage.show(patch, detail=detail)

    def _show_controls(self) -> None:
        state, photo, placing, face = self.state, self._photo, self._placing, self.state.face
        self._role.value = state.role
        for role, (group, drop) in self._drops.items():
            held = photo if role == state.role and photo else state.photo(role)
            group.visible = role == state.role
            drop.holds(held.picture.name if held else "")
        self._samples.visible = not state.photo(state.role)
        self._absence.text = PHOTOS_ONLY if state.photo(state.role) else NO_PHOTO
        self._welcome.visible, self._stage.visible = not photo, bool(photo)
        self._placing_controls.visible = bool(placing)
        self._tools.visible = self._tool.visible = self._add.visible = bool(face)
        chosen = [state.number(state.role)] if face else []
        self._faces.show(photo.thumbnails if photo else {}, "Face", chosen)
        if face:
            self._show_tool(face)
        elif placing:
            self._show_placing(dict(placing.points_px))

    def _show_tool(self, face: EditedFace) -> None:
        part = BRUSHES.get(self._tool.value)
        self._advice.text, self._brush_controls.visible = TOOLS[self._tool.value], part is not None
        self._stage.set_points(face.points_px if part is None else {})
        if part is None:
            self._stage.use("pan")
        else:
            self._stage.use("paint", radius_px=self._radius_px(face), ink=f"rgb{TINTS[part]}")

    def _show_placing(self, placed: dict[str, Point | None]) -> None:
        left = [name for name in NAMED_POINTS if name not in placed]
        count = f"{len(placed) + 1} of {len(NAMED_POINTS)}"
        self._prompt.text = f"{count}: click the {left[0]}." if left else "All points are placed."
        given = {name: point for name, point in placed.items() if point}
        self._skip.enabled = bool(left) and len(given) + len(left) > MIN_POINT_COUNT
        self._stage.set_points(given)
        self._stage.use("pick")

    def _radius_px(self, face: EditedFace) -> float:
        return (self._brush.value or FIRST_BRUSH) / 200 * face.found.width_px

    def _choose(self, number: int) -> Awaitable[None] | None:
        assert self._photo
        state, donor = self._not_placing, SourceFace(self._photo.picture, number)
        if state.role == "source":
            state = replace(state, chosen=donor)
        else:
            state = replace(state, chosen_host=number)
        return self.change(state) if self._placing else self.select(state)

    async def _move(self, event: events.GenericEventArguments) -> None:
        move = Move(event.args["name"], (event.args["x"], event.args["y"]))
        if placing := self._placing:
            await self._set_points({**dict(placing.points_px), move.name: move.to_px})
        else:
            await self._edit(move)

    async def _paint(self, event: events.GenericEventArguments) -> None:
        face, part = self.state.face, BRUSHES.get(self._tool.value)
        if face and part is not None:
            line = tuple((x, y) for x, y in event.args["points"])
            await self._edit(Stroke(part, self._radius_px(face), line))

    async def _edit(self, edit: Move | Stroke) -> None:
        role = self.state.role
        face, number = self.state.face, self.state.number(role)
        if not (face and number):
            return
        if face.given_px and isinstance(edit, Move):  # It is fitted anew, which can fail.
            edited = await self._fitting.run(
                "Fitting", lambda _: face.edited(edit), holds=lambda: self.state.face is face
            )
        else:
            edited = face.edited(edit)
        if edited and (shown := self.change(self.state.with_face(role, number, edited))):
            await shown

    async def _place(self, event: events.GenericEventArguments) -> None:
        await self._next_point((event.args["x"], event.args["y"]))

    async def _next_point(self, point_px: Point | None) -> None:
        if self._placing and (count := len(self._placing.points_px)) < len(NAMED_POINTS):
            name = list(NAMED_POINTS)[count]
            await self._set_points({**dict(self._placing.points_px), name: point_px})

    async def _set_points(self, points_px: dict[str, Point | None]) -> None:
        """With the last point the face is fitted. If that fails, the points stay to be moved."""
        if not (photo := self._photo):
            return
        role, placing = self.state.role, Placing(photo, tuple(points_px.items()))
        shown = self.change(self.state.with_placing(role, placing))
        given = {name: point for name, point in points_px.items() if point}
        if len(points_px) == len(NAMED_POINTS) and (
            face := await self._fitting.run(
                "Fitting",
                lambda _: EditedFace.placed(photo.picture, given),
                holds=lambda: self.state.placing.get(role) == placing,
            )
        ):
            # The last click and the fit are one step to undo.
            self.history.state = self.state.with_placed(role, face)
        await (shown or self.refresh())
