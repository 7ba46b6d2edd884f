"""What all views share: a state, the history of its changes, and the frame that shows them."""

from collections.abc import Awaitable, Callable

from nicegui import events, ui

from facegraft.errors import FacegraftError
from facegraft.studio.editing.history import Exchange, History
from facegraft.studio.tabs import Tab
from facegraft.studio.widgets import box, button
from facegraft.studio.work import Work, clear_errors


class View[State](ui.element):
    """A panel of controls beside the main area, and below that Undo, Redo and the downloads."""

    def __init__(self, tab: Tab, history: History[State]) -> None:
        super().__init__()
        self.tab, self.history = tab, history
        with self.classes("view").props("role=tabpanel"):
            self.panel, self.main, self.foot = box("panel"), box("main"), box("foot")
            ui.keyboard(self._undo_by_key, ignore=["input"])
        with self.foot:
            self._stepping = Work(tab)
            self._undo = button("Undo", "undo", lambda: self._step(history.undo))
            self._redo = button("Redo", "redo", lambda: self._step(history.redo))
        self._undo.enabled = self._redo.enabled = False

    @property
    def state(self) -> State:
        return self.history.state

    def change(self, state: State, exchange: Exchange | None = None) -> Awaitable[None] | None:
        """Make a change that can be undone. It holds at once, and awaiting the result shows it."""
        if state == self.state and exchange is None:
            return None
        return self._step(lambda: self.history.commit(state, exchange))

    def select(self, state: State) -> Awaitable[None] | None:
        """Change what is selected, which is no step to undo."""
        if state == self.state:
            return None
        return self._step(lambda: setattr(self.history, "state", state))

    async def finish(self, state: State, exchange: Exchange | None = None) -> None:
        """Take the result of long work. Errors stay, since the user has done nothing since."""
        self._attempt(lambda: self.history.commit(state, exchange))
        await self.refresh()

    async def refresh(self) -> None:
        """Bring all of it up to date. It is also called whenever the view is opened."""
        self._undo.enabled, self._redo.enabled = bool(self.history.past), bool(self.history.future)
        await self.show()

    async def show(self) -> None:
        raise NotImplementedError

    def _step(self, step: Callable[[], None]) -> Awaitable[None]:
        clear_errors(self.client.content)
        self._attempt(step)
        return self.refresh()

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except (FacegraftError, OSError) as error:
            self._stepping.complain(self.tab.describe(error))

    async def _undo_by_key(self, event: events.KeyEventArguments) -> None:
        is_command = event.action.keydown and (event.modifiers.ctrl or event.modifiers.meta)
        if self.visible and is_command and event.key.name.lower() == "z":
            await self._step(self.history.redo if event.modifiers.shift else self.history.undo)
