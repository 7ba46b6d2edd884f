"""Work off the event loop, with its progress, its Cancel and its error shown beside its cause."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event, Lock
from typing import TypeVar

from nicegui import ui

from facegraft.errors import FacegraftError
from facegraft.studio.tabs import File, Tab
from facegraft.video.editing import Progress

Value = TypeVar("Value")

PROGRESS_EVERY_S = 0.3
"""Work that is over sooner shows none."""

_log = logging.getLogger(__name__)


class Work(ui.element):
    """One job at a time: a new one takes the place of the last, whose result is dropped."""

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab, self._turn, self._stop = tab, Lock(), Event()
        self._downloads: list[File] = []
        with self.classes("work"):
            with ui.element().classes("busy").props("role=status") as self._busy:
                self._label = ui.label()
                ui.button("Cancel", on_click=self.cancel).props("flat dense no-caps")
                self._bar = ui.linear_progress(show_value=False).props("rounded instant-feedback")
            self._error = ui.label().classes("error").props("role=alert")
        self._busy.visible = False

    def cancel(self) -> None:
        """A job ends when it next reports progress. One that never does runs out unheeded."""
        self._stop.set()
        self._busy.visible = False
        self._error.text = ""

    def complain(self, sentence: str) -> None:
        self._error.text = sentence

    async def run(self, doing: str, job: Callable[[Progress], Value]) -> Value | None:
        """What `job` returns, or None if it fails, is cancelled or is overtaken."""
        self.cancel()
        stop = self._stop = Event()
        state: tuple[str, int, int | None] = doing, 0, None

        def is_wanted() -> bool:
            return not (stop.is_set() or self._tab.closed.is_set())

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
        if not is_wanted():
            if not future.cancel():
                future.exception()  # Or asyncio would log it as overlooked.
            return None
        error = future.exception()
        self._busy.visible = False
        if not isinstance(error, Exception):
            return future.result()
        if not isinstance(error, FacegraftError | OSError):
            _log.error("%s failed", doing, exc_info=error)
        self.complain(self._tab.describe(error))
        return None

    async def download(
        self, doing: str, name: str, write: Callable[[Path, Progress], object]
    ) -> File | None:
        """Have `write` make a file, and hand it to the browser as `name`."""
        file = self._tab.new_file(name)
        self._downloads.append(file)
        if not await self.run(doing, lambda progress: [write(file.path, progress)]):
            file.remove()
            return None
        self.client.download(self._tab.url_of(file), name)
        return file

    def discard_downloads(self) -> None:
        while self._downloads:
            self._downloads.pop().remove()

    def _show(self, stage: str, done: int, total: int | None) -> None:
        self._label.text = f"{stage}: {done} of {total}" if total else f"{stage}…"
        self._bar.props["indeterminate"] = not total
        self._bar.value = done / total if total else 0
        self._busy.visible = True
