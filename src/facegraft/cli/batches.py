"""Running a batch in front of the user."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import typer

from facegraft.batch.files import BatchOptions, Summary
from facegraft.batch.record import Entry
from facegraft.cli.progress import progress, say


def batch_options(
    description: str, record: Path | None, workers: int | None, scheduler: str | None
) -> BatchOptions:
    """The options of a batch that shows its progress and names each failure as it comes."""
    watch = partial(_watch, description)
    return BatchOptions(record=record, workers=workers, scheduler=scheduler, progress=watch)


def conclude(summary: Summary) -> None:
    """Say how a batch went, and exit with 1 if any item failed."""
    counts = {
        "done": summary.done,
        "skipped as unchanged": summary.skipped,
        "failed": len(summary.failures),
    }
    told = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
    print(f"{told}. Record: {summary.record}")
    if summary.failures:
        raise typer.Exit(1)


def _watch(description: str, entries: Iterable[Entry], total: int) -> Iterator[Entry]:
    for entry in progress(entries, description, total=total):
        if entry.status == "failed":
            say(f"facegraft: {_name(entry)}{entry.error}")
        yield entry


def _name(entry: Entry) -> str:
    """What the error leaves unsaid about which item it is."""
    if entry.origin:
        return f"{entry.origin}: "
    own_files = (*entry.inputs[-1:], entry.output)
    return "" if any(path in str(entry.error) for path in own_files) else f"{own_files[0]}: "
