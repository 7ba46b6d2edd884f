"""A picture to zoom, compare and point at. Places are in pixels of the full-size picture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Literal

import numpy as np
from nicegui import events, ui

from facegraft.media.picture import Picture
from facegraft.model.mask import Box, box_around
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import Patch, patch_of
from facegraft.studio.tabs import Tab
from facegraft.studio.work import Work

Tool = Literal["pan", "pick", "paint", "box", "turn"]
type Detail = Callable[[Box], Sequence[Window]]
"""Gives a box of the stage's picture in its own pixels, and then of the one before."""

DETAIL_PX = 1800


@dataclass(frozen=True)
class Mark:
    """A box about a face, which is a button."""

    number: int
    box: Sequence[float]
    name: str
    kind: str = ""


def detail_of(pictures: Callable[[], Sequence[Picture]]) -> Detail:
    """The full-size `pictures` are made when the user first zooms in."""
    made = cache(pictures)
    return lambda box: [window_on(each, DETAIL_PX, box) for each in made()]


class Stage(ui.element, component="static/stage.js"):
    """Emits `pick` {x, y}, `stroke` {points}, `box` {box}, `turn` {x, y} in shares of its width,
    `move` {name, x, y} for one of its points and `mark` {number}.
    """

    def __init__(self, name: str, tab: Tab) -> None:
        super().__init__()
        self.props.update(name=name, revision=0)
        self._work, self._bounds = Work(tab), (0, 0, 1, 1)
        self._detail: Detail | None = None
        # Each picture is an element of its own, so that it is sent only when it changes.
        # The second of each two is the detail.
        with self.add_slot("after"):
            self._after = [_Layer(), _Layer()]
        with self.add_slot("before"):
            self._before = [_Layer(), _Layer()]
        self.on("detail", self._sharpen)

    def show(
        self,
        picture: Patch,
        *,
        before: Patch | None = None,
        parting_px: float = 0,
        detail: Detail | None = None,
    ) -> None:
        """With `before`, a slider that starts at `parting_px`. Zooming in calls `detail`."""
        self._bounds, self._detail = picture.box, detail
        layers = zip(self._after + self._before, (picture, None, before, None), strict=True)
        for layer, patch in layers:
            layer.draw(patch, picture.box)
        self.props.update(bounds=list(picture.box), compare=bool(before), parting=parting_px)
        self.props["revision"] += 1

    def use(self, tool: Tool, *, radius_px: float = 0, ink: str = "") -> None:
        self.props.update(tool=tool, radius=radius_px, ink=ink)

    def set_marks(self, marks: Iterable[Mark]) -> None:
        self.props["marks"] = [asdict(mark) for mark in marks]

    def set_points(self, points_px: Mapping[str, tuple[float, float]]) -> None:
        self.props["points"] = {name: list(point) for name, point in points_px.items()}

    async def _sharpen(self, event: events.GenericEventArguments) -> None:
        detail, bounds = self._detail, self._bounds
        if detail is None:
            return
        corners_px = np.reshape(event.args["box"], (2, 2)).clip(bounds[:2], bounds[2:])
        box = box_around(corners_px, 0, (bounds[3], bounds[2]))
        patches = await self._work.run(
            "Drawing the detail",
            lambda _: [patch_of(each) for each in detail(box)],
        )
        if patches and detail is self._detail:
            for layer, patch in zip((self._after[1], self._before[1]), patches, strict=False):
                layer.draw(patch, bounds)


class _Layer(ui.element):
    def __init__(self) -> None:
        super().__init__("img")
        self.props("alt='' draggable=false").visible = False
        self._drawn: tuple[Patch | None, Box] | None = None

    def draw(self, patch: Patch | None, bounds: Box) -> None:
        if self._drawn == (patch, bounds):
            return
        self._drawn = patch, bounds
        self.visible, self.props["src"] = patch is not None, patch and patch.url
        if patch:
            start, end = np.reshape(patch.box, (2, 2)) - bounds[:2]
            shares = np.array([start, end - start]) / np.subtract(bounds[2:], bounds[:2])
            places = zip(("left", "top", "width", "height"), shares.ravel(), strict=True)
            self.style(";".join(f"{name}:{share:.5%}" for name, share in places))
