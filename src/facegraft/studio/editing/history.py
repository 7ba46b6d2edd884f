"""Undo and redo, for any state that is never changed in place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from facegraft.media.files import write_whole


@dataclass(frozen=True)
class Exchange:
    """A change to stored files that is its own inverse.

    Each file trades contents with a spare one. A missing file trades too, so this also adds files
    and removes them.
    """

    spares: Mapping[Path, Path]

    def __call__(self) -> None:
        for paths in self.spares.items():
            contents = [path.read_bytes() if path.exists() else None for path in paths]
            for path, content in zip(paths, reversed(contents), strict=True):
                if content is None:
                    path.unlink(missing_ok=True)
                else:
                    write_whole(path, content)


class History[State]:
    """`commit` makes a step. Setting `state` makes none, which suits a mere selection."""

    def __init__(
        self, state: State, *, is_too_large: Callable[[Sequence[State]], bool] = lambda _: False
    ) -> None:
        """The oldest steps are forgotten while `is_too_large` holds of all the states."""
        self.state, self._is_too_large = state, is_too_large
        self.past: list[tuple[State, Exchange | None]] = []
        self.future: list[tuple[State, Exchange | None]] = []

    def commit(self, state: State, exchange: Exchange | None = None) -> None:
        if state == self.state and exchange is None:
            return
        self._step([(state, exchange)], self.past)
        self.future.clear()
        while len(self.past) > 1 and self._is_too_large([state, *(old for old, _ in self.past)]):
            del self.past[0]

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def forget(self, state: State) -> None:
        """Put `state` in the place of every state. Changes to files can still be undone."""
        self.state = state
        for steps in self.past, self.future:
            steps[:] = [(state, exchange) for _, exchange in steps if exchange]

    def _step(
        self,
        ahead: list[tuple[State, Exchange | None]],
        behind: list[tuple[State, Exchange | None]],
    ) -> None:
        if ahead:
            state, exchange = ahead[-1]
            if exchange:
                exchange()
            ahead.pop()
            behind.append((self.state, exchange))
            self.state = state
