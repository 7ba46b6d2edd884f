"""Add files to a key by clustering their faces with those of the people that it knows."""

import base64
import itertools
import logging
import os
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats
from facegraft.batch.files import BatchOptions
from facegraft.batch.record import Entry
from facegraft.batch.runner import run
from facegraft.batch.tables import Row
from facegraft.errors import InputError
from facegraft.jobs.anonymize.key.clustering import cluster
from facegraft.jobs.anonymize.key.columns import COLUMNS, DIGEST
from facegraft.jobs.anonymize.key.survey import Sample, survey
from facegraft.jobs.anonymize.outcome import SearchKind
from facegraft.media.files import write_whole
from facegraft.perception.recognition import Recognizer, load_recognizer
from facegraft.reports.folder import as_csv

_log = logging.getLogger(__name__)


def grown(
    key: Path,
    rows: list[Row],
    digests: Mapping[str, str],
    recognizer_file: Path | None,
    options: BatchOptions,
    search: SearchKind,
) -> list[Row]:
    """The key's rows and one for each face of the files that it lacks, which are written to it."""
    known = {"", *(row.cells[DIGEST] for row in rows)}
    files = list({digest: file for file, digest in digests.items() if digest not in known}.values())
    if not files:
        return rows
    recognizer = load_recognizer(recognizer_file)
    people = _people(key, rows, recognizer)
    _log.info("%s: grouping the faces of %d new files by person", key, len(files))
    surveyed = _surveyed(files, recognizer, options, search)
    faces = [(file, sample) for file, samples in surveyed.items() for sample in samples]
    new = [{"file": file} for file, samples in surveyed.items() if not samples]
    for (file, sample), person in zip(faces, _named(people, faces, rows), strict=True):
        x, y = sample.place_px or ("", "")
        embedding = base64.b64encode(sample.embedding.astype("<f2").tobytes()).decode()
        cells = {"person": person, "face": sample.number or "", "x": x, "y": y}
        new.append({"file": file, "embedding": embedding} | {k: str(v) for k, v in cells.items()})
    rows = [*rows]
    for each in new:
        place = {"file": os.path.abspath(each["file"]), DIGEST: digests[each["file"]]}  # noqa: PTH100
        rows.append(Row(len(rows) + 2, dict.fromkeys(COLUMNS, "") | each | place))
    if rows:
        table = as_csv(list(COLUMNS), (list(row.cells.values()) for row in rows))
        write_whole(key, table, private=True)
    return rows


def _people(key: Path, rows: list[Row], recognizer: Recognizer) -> dict[str, list[Floats]]:
    people: dict[str, list[Floats]] = {}
    for row in rows:
        if row.cells["person"] and row.cells["embedding"]:
            try:
                embedding = np.frombuffer(base64.b64decode(row.cells["embedding"]), "<f2")
                embedding = embedding.reshape(recognizer.dimensions).astype(np.float32)
            except ValueError:
                raise InputError(
                    f"{key}, line {row.line}: the embedding is damaged, or is another "
                    "recogniser's; use the --recognizer that made the key"
                ) from None
            people.setdefault(row.cells["person"], []).append(embedding)
    return people


def _surveyed(
    files: list[str], recognizer: Recognizer, options: BatchOptions, search: SearchKind
) -> dict[str, list[Sample]]:
    """In the order of `files`. One that fails is left out, and is told of when its turn comes."""
    found = {}

    def entries() -> Iterator[Entry]:
        paths = (Path(file).absolute() for file in files)
        workers, scheduler = options.get("workers"), options.get("scheduler")
        for outcome in run(
            partial(survey, recognizer, search), paths, workers=workers, scheduler=scheduler
        ):
            if outcome.value is not None:
                found[files[outcome.index]] = outcome.value
            yield Entry("done", (files[outcome.index],), "")

    progress = options.get("progress")
    for _ in progress(entries(), total=len(files)) if progress else entries():
        pass
    return {file: found[file] for file in files if file in found}


def _named(
    people: Mapping[str, list[Floats]], faces: list[tuple[str, Sample]], rows: list[Row]
) -> list[str]:
    """Each face's person. Those whom the key already tells apart stay apart."""
    groups = [*people.values(), *([sample.embedding] for _, sample in faces)]
    company: list[set[Hashable]] = [{"known"} for _ in people]
    company += [{(file, mark) for mark in sample.company} for file, sample in faces]
    means = np.array([np.mean(group, axis=0) for group in groups])
    labels = cluster(means, list(map(len, groups)), company)[len(people) :]
    taken = {row.cells["person"] for row in rows}
    free = (name for n in itertools.count(1) if (name := f"person-{n}") not in taken)
    names = dict(enumerate(people))
    for label in labels:
        if label not in names:
            names[label] = next(free)
    return [names[label] for label in labels]
