"""Work off the event loop, with its progress, its Cancel and its error shown beside its cause."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Event, Lock

from nicegui import ui

from facegraft.errors import FacegraftError
from facegraft.studio.tabs import Tab
from facegraft.video.editing import Progress

PROGRESS_EVERY_S = 0.3
"""Work that is over sooner shows none."""

_log = logging.getLogger(__name__)


class Work(ui.element):
    """One job at a time: a new one takes the place of the last, whose result is dropped."""

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab, self._turn, self._stop = tab, Lock(), Event()
        self._stop.set()
        with self.classes("work"):
            with ui.element().classes("busy").props("role=status") as self._busy:
                self._label = ui.label()
                ui.button("Cancel", on_click=self.cancel).props("flat dense no-caps")
                self._bar = ui.linear_progress(show_value=False).props("rounded instant-feedback")
            self._error = ui.label().classes("error").props("role=alert")
        self._busy.visible = False

    @property
    def is_busy(self) -> bool:
        return not self._stop.is_set()

    def cancel(self) -> None:
        """A job ends when it next reports progress. The result of one that never does is lost."""
        self._stop.set()
        self._busy.visible = False
        self._error.text = ""

    def complain(self, sentence: str) -> None:
        self._error.text = sentence

    async def run[Value](
        self,
        doing: str,
        job: Callable[[Progress], Value],
        *,
        holds: Callable[[], bool] = lambda: True,
    ) -> Value | None:
        """What `job` returns, or None if it fails, is cancelled or is overtaken.

        It is also stopped once `holds` is false.
        """
        self.cancel()
        stop = self._stop = Event()
        state: tuple[str, int, int | None] = doing, 0, None

        def is_wanted() -> bool:
            return not (stop.is_set() or self._tab.closed.is_set()) and holds()

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal state
            if not is_wanted():
                raise CancelledError
            state = stage, done, total

        def take_turn() -> Value:
            with self._turn:
                report(doing, 0, None)
                return job(report)

        future = asyncio.wrap_future(self._tab.pool.submit(take_turn))
        while not (await asyncio.wait([future], timeout=PROGRESS_EVERY_S))[0] and is_wanted():
            self._show(*state)
        was_wanted = is_wanted()
        if stop is self._stop:
            self.cancel()
        if not was_wanted:
            if not future.cancel():
                future.exception()  # Or asyncio would log it as overlooked.
            return None
        error = future.exception()
        if not isinstance(error, Exception):
            return future.result()
        if not isinstance(error, FacegraftError | OSError):
            _log.error("%s failed", doing, exc_info=error)
        self.complain(self._tab.describe(error))
        return None

    def _show(self, stage: str, done: int, total: int | None) -> None:
        self._label.text = f"{stage}: {done} of {total}" if total else f"{stage}…"
        self._bar.props["indeterminate"] = not total
        self._bar.value = done / total if total else 0
        self._busy.visible = True


def clear_errors(within: ui.element) -> None:
    """An error is about the user's last action, so it goes with the next."""
    for each in within.descendants():
        if isinstance(each, Work):
            each.complain("")
