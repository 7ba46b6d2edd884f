"""The frames of a video as a slider, with a tick at each doubtful one."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from facegraft.studio.editing.anonymizing import Original
from facegraft.studio.widgets import box


class Timeline(ui.element):
    def __init__(self, go_to_frame: Callable[[int], object]) -> None:
        super().__init__()
        self._go_to_frame = go_to_frame
        with self.classes("timeline"):
            self._ticks = box("group")
            self._slider = ui.slider(min=0, max=1, value=0).props("label aria-label=Frame")
        self._slider.on("change", lambda event: go_to_frame(int(event.args)))

    def show(self, frame: int, original: Original) -> None:
        self.visible = original.frames.count > 1
        last, first = max(original.frames.count - 1, 1), original.first
        places = (each for each in (*first.faces, first.near_miss) if each and each.doubt)
        self._slider.props["max"], self._slider.value = last, frame
        with self._ticks.clear():
            for at in sorted({each.frame for each in places if each.frame is not None}):
                tick = box("tick", "button").style(f"left: {at / last:.2%}")
                tick.on("click", partial(self._go_to_frame, at), args=[])
                tick.props["aria-label"] = tick.props["title"] = f"Doubtful frame {at}"
