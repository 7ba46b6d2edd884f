"""Correct: the seven feature points and the masks of one face, by hand."""

from collections.abc import Callable

from nicegui import events, ui

from facegraft.model.segmentation import Part
from facegraft.perception.guided import MIN_POINT_COUNT, NAMED_POINTS
from facegraft.studio.desk import Desk
from facegraft.studio.editing.face import DraftFace, Move, Point, Stroke
from facegraft.studio.editing.photo import DraftPhoto
from facegraft.studio.editing.swap import Role
from facegraft.studio.editing.tints import TINTS, tinted_close_up
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.stage import Stage
from facegraft.studio.tabs import Tab
from facegraft.studio.views.outcome import Outcome
from facegraft.studio.widgets import (
    Chips,
    View,
    box,
    button,
    choice,
    hint,
    placeholder,
    section,
    slider,
)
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


class CorrectView(View):
    def __init__(self, tab: Tab, desk: Desk) -> None:
        super().__init__(tab)
        self._desk = desk
        self._picture: object = None
        """What `_number` and `_placed` belong to."""
        self._number: int | None = None
        self._placed: dict[str, Point | None] | None = None
        """The points so far of a face that is being placed, with None for one that is hidden."""
        with self.panel:
            self._build_panel()
        with self.main:
            with box("pane"):
                self._work = Work(tab)
                self._tool = choice("Tool", {name: name for name in TOOLS}, self.refresh)
                self._stage = Stage("Photo to correct", detail_work=Work(tab))
                with placeholder("brush", "Correct a face by hand", "") as self._welcome:
                    self._absence = ui.label()
                    self._samples = button("Try the samples", None, self._take_samples, main=True)
            self._outcome = Outcome(tab, desk, self._saving_area)
        self._stage.on("move", self._move).on("stroke", self._paint).on("pick", self._place)
        ui.keyboard(self._shortcut, ignore=["input"])

    def _build_panel(self) -> None:
        with section("Photo"):
            self._role = choice("Photo", ROLES, self.refresh)
            self._drops = {}
            for role in ROLES:
                with box("group") as group:
                    self._drops[role] = group, self._desk.drop(self.tab, role, self.refresh)
            self._faces = Chips(self._choose)
            self._add = button("Place a missed face", "add", lambda: self._set_placed({}))
        with section("Place a face") as self._placing:
            self._prompt = ui.label().props("role=status")
            hint("Left and right are the picture's. Four of the seven points are enough.")
            self._fitting = Work(self.tab)
            with box("line"):
                self._skip = button("Skip", None, lambda: self._next_point(None))
                self._back = button("Back", None, self._last_point)
                self._leave = button("Cancel", None, lambda: self._set_placed(None))
        with section("Tool") as self._tools:
            self._advice = hint()
            with box("group") as self._brush_controls:
                self._brush = slider(
                    "Brush", SMALLEST_BRUSH, LARGEST_BRUSH, FIRST_BRUSH, self._show_controls
                )
                with box("line"):
                    for name, part in BRUSHES.items():
                        hint(name).classes("key").style(f"--colour: rgb{TINTS[part]}")
            with box("line"):
                self._undo = button("Undo", "undo", lambda: self._edit(DraftFace.undo))
                self._redo = button("Redo", "redo", lambda: self._edit(DraftFace.redo))
        self._saving_area = box("section last")

    @property
    def _photo(self) -> DraftPhoto | None:
        photo = self._desk.draft.photo(self._role.value)
        return photo if photo and not (photo.reconstruction or photo.video) else None

    @property
    def _face(self) -> DraftFace | None:
        photo, number = self._photo, self._number
        return photo.faces.get(number) if photo and number and self._placed is None else None

    async def refresh(self) -> None:
        photo, method = self._photo, self._desk.draft.method
        if photo and photo.picture is not self._picture:
            self._picture, self._number = photo.picture, photo.main
            self._placed = None if photo.faces else {}
        self._show_controls()
        face, is_painting = self._face, self._tool.value in BRUSHES
        outcome = self._outcome.show(self._role.value, self._number if face else None)

        def draw(photo: DraftPhoto) -> Patch:
            if face and is_painting:
                return patch_of(tinted_close_up(face, method))
            return patch_of(face.close_up if face else photo.preview)

        if photo and (patch := await self._work.run("Fitting", lambda _: draw(photo))):
            self._stage.show(patch, full_size=None if face else lambda: [photo.picture])
        await outcome

    def _show_controls(self) -> None:
        photo, face, placed = self._photo, self._face, self._placed
        for role, (group, drop) in self._drops.items():
            held = self._desk.draft.photo(role)
            group.visible = role == self._role.value
            drop.holds(held.picture.name if held else "")
        draft = self._desk.draft
        self._samples.visible = not (draft.source or draft.target)
        self._absence.text = PHOTOS_ONLY if draft.photo(self._role.value) else NO_PHOTO
        self._welcome.visible, self._stage.visible = not photo, bool(photo)
        self._placing.visible = bool(photo) and placed is not None
        self._tools.visible = self._tool.visible = bool(face)
        self._add.visible = bool(face)
        self._faces.show(photo.thumbnails if photo else {}, "Face", [self._number] if face else [])
        if face:
            self._show_tool(face)
        elif photo and placed is not None:
            self._show_placing(photo, placed)

    def _show_tool(self, face: DraftFace) -> None:
        part = BRUSHES.get(self._tool.value)
        self._advice.text, self._brush_controls.visible = TOOLS[self._tool.value], part is not None
        self._undo.enabled, self._redo.enabled = bool(face.edits), bool(face.undone)
        self._stage.set_points(face.points_px if part is None else {})
        if part is None:
            self._stage.use("pan")
        else:
            self._stage.use("paint", radius_px=self._radius_px(face), ink=f"rgb{TINTS[part]}")

    def _show_placing(self, photo: DraftPhoto, placed: dict[str, Point | None]) -> None:
        left = [name for name in NAMED_POINTS if name not in placed]
        count = f"{len(placed) + 1} of {len(NAMED_POINTS)}"
        self._prompt.text = f"{count}: click the {left[0]}." if left else "All points are placed."
        given = {name: point for name, point in placed.items() if point}
        self._skip.enabled = bool(left) and len(given) + len(left) > MIN_POINT_COUNT
        self._back.enabled, self._leave.visible = bool(placed), bool(photo.faces)
        self._stage.set_points(given)
        self._stage.use("pick")

    def _radius_px(self, face: DraftFace) -> float:
        return (self._brush.value or FIRST_BRUSH) / 200 * face.found.width_px

    async def _take_samples(self) -> None:
        await self._desk.take_samples(self._work)
        await self.refresh()

    async def _choose(self, number: int) -> None:
        self._number = number
        await self._set_placed(None)

    async def _edit(self, change: Callable[[DraftFace], DraftFace]) -> None:
        if (face := self._face) and self._number:
            desk = self._desk
            desk.draft = desk.draft.with_face(self._role.value, self._number, change(face))
            await self.refresh()

    async def _move(self, event: events.GenericEventArguments) -> None:
        move = Move(event.args["name"], (event.args["x"], event.args["y"]))
        if self._placed is None:
            await self._edit(lambda face: face.edited(move))
        else:
            await self._set_placed({**self._placed, move.name: move.to_px})

    async def _paint(self, event: events.GenericEventArguments) -> None:
        if (part := BRUSHES.get(self._tool.value)) is not None:
            line = tuple((x, y) for x, y in event.args["points"])
            await self._edit(lambda face: face.edited(Stroke(part, self._radius_px(face), line)))

    async def _shortcut(self, event: events.KeyEventArguments) -> None:
        is_command = event.action.keydown and (event.modifiers.ctrl or event.modifiers.meta)
        if self.visible and is_command and event.key.name.lower() == "z":
            await self._edit(DraftFace.redo if event.modifiers.shift else DraftFace.undo)

    async def _place(self, event: events.GenericEventArguments) -> None:
        await self._next_point((event.args["x"], event.args["y"]))

    async def _next_point(self, point_px: Point | None) -> None:
        placed = self._placed
        if placed is not None and len(placed) < len(NAMED_POINTS):
            await self._set_placed({**placed, list(NAMED_POINTS)[len(placed)]: point_px})

    async def _last_point(self) -> None:
        await self._set_placed(dict(list((self._placed or {}).items())[:-1]))

    async def _set_placed(self, placed: dict[str, Point | None] | None) -> None:
        """With the last point the face is fitted. If that fails, the points stay to be moved."""
        self._placed, role, photo = placed, self._role.value, self._photo
        self._fitting.cancel()
        self._show_controls()
        if photo and placed and len(placed) == len(NAMED_POINTS):
            given = {name: point for name, point in placed.items() if point}
            picture = photo.picture
            face = await self._fitting.run("Fitting", lambda _: DraftFace.placed(picture, given))
            if face and photo is self._photo:
                self._number, self._placed = len(photo.faces) + 1, None
                self._desk.draft = self._desk.draft.with_face(role, self._number, face)
        await self.refresh()
