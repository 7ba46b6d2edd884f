"""Progress and messages, on stderr so that stdout stays fit for a pipe."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from operator import length_hint


def say(message: str) -> None:
    """Print one message, above the progress bar if there is one."""
    print(message, file=sys.stderr, flush=True)


class StderrHandler(logging.Handler):
    """Shows the library's messages, such as those of a first run."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def progress[Step](
    steps: Iterable[Step], description: str, *, total: int | None = None
) -> Iterator[Step]:
    """Pass `steps` through, with a bar if stderr is a terminal."""
    total = total or length_hint(steps) or None
    with progress_bar(description) as update:
        update(0, total)
        for done, step in enumerate(steps, 1):
            yield step
            update(done, total)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """For work that reports by callback: gives `update(done, total)`."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress as rich
    from rich.console import Console

    with rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def stage_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """For work in stages: gives `update(stage, done, total)`. A bar shows once a stage reports."""
    bars: dict[str, Callable[[int, int | None], None]] = {}
    with ExitStack() as showing:

        def update(stage: str, done: int, total: int | None) -> None:
            if stage not in bars:
                showing.close()
                bars[stage] = showing.enter_context(progress_bar(stage))
            bars[stage](done, total)

        yield update
