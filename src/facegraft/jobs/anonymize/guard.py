"""Keeps a run from overwriting an output that somebody has redacted further by hand."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from facegraft.batch.fingerprint import combine, digest_file, digest_job
from facegraft.batch.plan import Task
from facegraft.errors import OutputError
from facegraft.jobs.anonymize.files import AnonymizeJob, is_copy
from facegraft.jobs.anonymize.ledger import FileOutcome, Ledger
from facegraft.jobs.anonymize.listing import absolute
from facegraft.jobs.anonymize.strays import is_labelled


@dataclass
class GuardedJob:
    """`job`, with the digests in its details by which a later run knows its outputs."""

    job: AnonymizeJob
    _unproven: set[Path] = field(default_factory=set, compare=False, init=False)

    def guard(self, tasks: list[Task], ledger: Ledger) -> tuple[list[Task], list[FileOutcome]]:
        """The tasks to run, and the outcomes of those whose edited outputs are up to date."""
        to_run, edited = [], []
        for task in tasks:
            original, output = Path(task.inputs[0]), absolute(task.output)
            made = ledger.here(original)
            # With or without --rename, the earlier output has another name.
            earlier = made.output if made and not output.exists() else output
            if task.fault or not self._may_be_edited(earlier, original, ledger):
                to_run.append(task)
                continue
            made = made or ledger.latest(original)
            if earlier != output:
                to_run.append(replace(task, fault=_refusal(earlier)))
            elif not is_labelled(output):
                # It may be an original, so it never counts as done. The job refuses to replace it.
                to_run.append(task)
            elif made and made.recipe == self._recipe(digest_file(original), task.keywords or {}):
                edited.append(replace(made, original=absolute(original), output=output))
            else:
                self._unproven.add(output)
                to_run.append(task)
        return to_run, edited

    def __call__(self, original: Path, output: Path, **keywords: Any) -> dict[str, object]:
        original_sha256 = digest_file(original)
        if absolute(output) in self._unproven:
            # Its line may only have been lost, with the record or to a kill.
            with TemporaryDirectory(prefix=".partial-", dir=output.parent) as folder:
                details = self.job(original, Path(folder, output.name), **keywords)
                if not is_copy(Path(folder, output.name), output):
                    raise OutputError(_refusal(output))
        else:
            details = self.job(original, output, **keywords)
        return details | {
            "original_sha256": original_sha256,
            "output_sha256": digest_file(output),
            "recipe": self._recipe(original_sha256, keywords),
        }

    def _may_be_edited(self, output: Path, original: Path, ledger: Ledger) -> bool:
        if self.job.settings.force or not output.is_file() or is_copy(output, original):
            return False
        return not ledger.is_unedited(output, original)

    def _recipe(self, original_sha256: str, keywords: object) -> str:
        return combine(self._settings_digest, original_sha256, digest_job(keywords)[0])

    @cached_property
    def _settings_digest(self) -> str:
        return digest_job(self.job)[0]


def _refusal(output: Path) -> str:
    return (
        f"{output}: was edited, or no record knows it, so it is left as it is; "
        "give the --record that made it, or replace it with --force"
    )
