"""The runner as an evaluation uses it: every item is needed, and in order."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from facegraft.batch.runner import run
from facegraft.errors import FacegraftError, InputError
from facegraft.media.reading import load_picture


@dataclass(frozen=True)
class Work:
    """Where an evaluation runs. None of this changes a figure."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Callable[..., Iterable[Any]] | None = None
    """Called as `progress(outcomes, description, total=n)`, and passes the outcomes through."""

    def map[Item, Value](
        self, function: Callable[[Item], Value], items: Sequence[Item], description: str
    ) -> list[Value]:
        """The value for each item. The first failure ends the run."""
        values: dict[int, Value] = {}
        with closing(run(function, items, workers=self.workers, scheduler=self.scheduler)) as done:
            shown = self.progress(done, description, total=len(items)) if self.progress else done
            for outcome in shown:
                if outcome.error is not None:
                    raise FacegraftError(outcome.error)
                values[outcome.index] = cast(Value, outcome.value)
        return [values[index] for index in range(len(items))]

    def check_pictures(self, paths: Sequence[Path]) -> None:
        """Raise for a picture that is missing or cannot be decoded."""
        try:
            self.map(_decode, paths, "Checking files")
        except FacegraftError as error:
            raise InputError(str(error)) from None


def require_images(paths: Iterable[Path]) -> None:
    """The quickest check of all, which comes before a model is fetched."""
    if missing := [path for path in paths if not path.exists()]:
        others = f", and {len(missing) - 1} more are missing" if len(missing) > 1 else ""
        raise InputError(f"{missing[0]}: no such image{others}; check the paths")


def _decode(path: Path) -> None:
    load_picture(path)
