"""What is shown is what downloads, or it is marked as out of date.

Both sides go by a key: the part of the state that decides the result.
"""

from collections.abc import Callable
from pathlib import Path

from nicegui import ui

from facegraft.studio.tabs import File, Tab
from facegraft.studio.work import Work
from facegraft.video.editing import Progress


class Preview(Work):
    """Draws what a pane shows. Until that has succeeded, the pane is marked as out of date."""

    def __init__(self, tab: Tab, redraw: Callable[[], object]) -> None:
        super().__init__(tab)
        self._shown: object = None
        with self, ui.element().classes("stale").props("role=status") as self._mark:
            ui.label("Out of date")
            ui.button("Draw it again", on_click=redraw).props("flat dense no-caps")
        self._mark.visible = False

    async def draw[Value](
        self, key: object, doing: str, job: Callable[[Progress], Value]
    ) -> Value | None:
        """What `job` returns, which the caller must show. None if there is nothing new to show."""
        self.cancel()
        self._mark.visible = key != self._shown
        if key == self._shown or (drawn := await self.run(doing, job)) is None:
            return None
        self._shown, self._mark.visible = key, False
        return drawn

    def blank(self) -> None:
        """The pane shows no result."""
        self.cancel()
        self._shown, self._mark.visible = None, False


class Download(Work):
    """Makes a file and hands it to the browser, unless the state changes meanwhile."""

    def __init__(self, tab: Tab, key: Callable[[], object]) -> None:
        super().__init__(tab)
        self._key = key
        self._last: tuple[object, File] | None = None
        self._is_whole = False

    @property
    def finished(self) -> File | None:
        """The last download, if it is of the present state."""
        last = self._last
        return last[1] if last and self._is_whole and last[0] == self._key() else None

    async def save(self, doing: str, name: str, write: Callable[[Path, Progress], object]) -> None:
        """Asking again for the same file reuses it, or its path, so a video's job can go on."""
        key = self._key()
        if not self._last or (self._last[0], self._last[1].name) != (key, name):
            self.discard()
            self._last = key, self._tab.new_file(name)
        elif self.is_busy:
            return
        file = self._last[1]
        if not self._is_whole:
            done = await self.run(
                doing, lambda tell: [write(file.path, tell)], holds=lambda: self._key() == key
            )
            if not done:
                if self._key() != key and self._last:
                    self.complain("The download was stopped, since you changed what it holds.")
                return
            self._is_whole = True
        self.client.download(self._tab.url_of(file), name)

    def discard(self) -> None:
        self.cancel()
        if self._last:
            self._last[1].remove()
        self._last, self._is_whole = None, False
