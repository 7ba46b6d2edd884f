"""A job over many files, with a record from which a later run resumes."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from os.path import normpath
from pathlib import Path
from typing import TypedDict, Unpack

from facegraft.batch.fingerprint import combine, digest_file, digest_job, digest_settings
from facegraft.batch.plan import Task, checked
from facegraft.batch.record import Entry, appending_to, default_record, read_record
from facegraft.batch.runner import Outcome, run
from facegraft.errors import MissingExtraError, ModelError
from facegraft.media.files import PathLike

type Job = Callable[..., object]
"""Called as `job(*inputs, output)`, all `Path`s. It writes `output`, and may return JSON."""


class BatchOptions(TypedDict, total=False):
    """How a batch runs. None of these changes what it writes."""

    record: PathLike | None
    """Where the record goes, instead of the user's state folder."""
    workers: int | None
    scheduler: str | None
    progress: Callable[..., Iterable[Entry]]
    """Called as `progress(entries, total=n)`, and passes the entries through, as `tqdm` does."""


@dataclass(frozen=True)
class Summary:
    """How many tasks were done, how many skipped as unchanged, and which failed."""

    done: int
    skipped: int
    failures: list[Entry]
    record: Path


def run_batch(
    job: Job, tasks: Iterable[Task], place: PathLike, **options: Unpack[BatchOptions]
) -> Summary:
    """Check `tasks` against each other, then do them. `place` names the default record.

    `job` must pickle, and is its own settings: see `digest_job`. A task is skipped if the record
    says that its output, as it now is, was made from these inputs with these settings.
    """
    record = Path(options.get("record") or default_record(place))
    settings_digest, settings_files = digest_job(job)
    planned = checked(tasks, [*settings_files, record])
    earlier = {normpath(entry.output): entry.fingerprint for entry in read_record(record)}
    outcomes = run(
        _Step(job, settings_digest),
        ((task, earlier.get(normpath(task.output), "")) for task in _made_absolute(planned)),
        workers=options.get("workers"),
        scheduler=options.get("scheduler"),
    )
    counts: Counter[str] = Counter()
    failures = []
    with appending_to(record) as append, closing(outcomes):
        entries: Iterable[Entry] = _recorded(outcomes, append)
        if progress := options.get("progress"):
            entries = progress(entries, total=len(planned))
        for entry in entries:
            counts[entry.status] += 1
            if entry.status == "failed":
                failures.append(entry)
    return Summary(counts["done"], counts["skipped"], failures, record)


def _recorded(
    outcomes: Iterable[Outcome[tuple[Task, str], Entry | Exception]],
    append: Callable[[Entry], None],
) -> Iterator[Entry]:
    for outcome in outcomes:
        if isinstance(outcome.value, Exception):
            raise outcome.value
        entry = outcome.value or _failed(outcome.item[0], outcome.error)
        if entry.status != "skipped":
            append(entry)
        yield entry


@dataclass
class _Step:
    """One task, on the worker, so that reading files for their digests is shared out too."""

    job: Job
    settings_digest: str
    last_digests: dict[str, str] = field(default_factory=dict)

    def __call__(self, item: tuple[Task, str]) -> Entry | Exception:
        task, earlier = item
        if task.fault:
            return _failed(task, task.fault)
        if pipe := next(filter(_is_pipe_or_device, task.inputs), None):
            return _failed(task, f"{pipe}: is a pipe or a device, and a batch reads only files")
        # The digests precede the work, so a file that changes meanwhile is done again next time.
        digests = {path: self.last_digests.get(path) or digest_file(path) for path in task.inputs}
        self.last_digests = digests
        made_from = combine(self.settings_digest, *(digests[path] for path in task.inputs))
        if task.keywords:
            made_from = combine(made_from, digest_settings(task.keywords)[0])
        entry = Entry("skipped", task.inputs, task.output, task.origin, fingerprint=earlier)
        if earlier and earlier == combine(made_from, digest_file(task.output)):
            return entry
        try:
            details = self.job(*map(Path, task.inputs), Path(task.output), **task.keywords or {})
        except (ModelError, MissingExtraError) as error:
            # No fault of this task's: every other would fail in the same way.
            return error
        fingerprint = combine(made_from, digest_file(task.output))
        return replace(entry, status="done", details=details, fingerprint=fingerprint)


def _is_pipe_or_device(path: str) -> bool:
    """Reading one might never end."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH110, PTH112, PTH113


def _failed(task: Task, error: str | None) -> Entry:
    return Entry("failed", task.inputs, task.output, task.origin, error)


def _made_absolute(tasks: Iterable[Task]) -> Iterator[Task]:
    """The workers of a cluster, and a later run, may start in another folder."""
    folder = Path.cwd()
    for task in tasks:
        output, *inputs = (os.path.join(folder, p) for p in (task.output, *task.inputs))  # noqa: PTH118
        yield replace(task, inputs=tuple(inputs), output=output)
