"""Growing a data set by swapping its photos at random (Nirkin et al. 2017, section 1)."""

import logging
import os
import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Unpack

from facegraft.batch.files import BatchOptions, Summary
from facegraft.batch.plan import Task, check_folder, names_in
from facegraft.batch.tables import MAX_ROWS, PERSON_TITLES, folded, path_in, read_table
from facegraft.errors import InputError
from facegraft.jobs.swap.files import SwapSettings
from facegraft.jobs.swap.folder import run_swaps
from facegraft.media.files import PICTURE_SUFFIXES, PathLike
from facegraft.reports.folder import as_csv, check_report, write_report

log = logging.getLogger(__name__)

Pairing = Literal["any", "same-label", "same-subject"]

MANIFEST = "manifest.csv"
MANIFEST_COLUMNS = {
    "path": ["file", "filename", "image", "photo"],
    "subject": ["subject id", "identity", *PERSON_TITLES],
    "label": ["class"],
    "split": ["set", "partition"],
}
NEW_COLUMNS = [*MANIFEST_COLUMNS, "source", "target", "source_label", "target_subject"]


@dataclass(frozen=True, slots=True)
class Photo:
    """A photo of the data set. `name` is its place in the set, and so in the output folder."""

    path: str
    name: str
    subject: str = ""
    label: str = ""
    split: str = ""


@dataclass(frozen=True, slots=True)
class Pair:
    source: Photo
    target: Photo
    name: str


def augment(
    data: PathLike,
    folder: PathLike,
    *,
    seed: int = 0,
    count: int = 1,
    pairing: Pairing = "any",
    settings: SwapSettings | None = None,
    **options: Unpack[BatchOptions],
) -> Summary:
    """Give each photo of `data`, a folder or a manifest, `count` other faces from its own split.

    The new manifest in `folder` lists what was written. A new picture has the subject of its
    source and the label of its target.
    """
    check_folder(folder)
    photos = list_photos(Path(data), folder)
    if len(photos) * count > MAX_ROWS:
        raise InputError(f"{data}: would make more than {MAX_ROWS:,} pictures; lower the count")
    pairs = list(pair_at_random(photos, seed=seed, count=count, pairing=pairing))
    if not pairs:
        raise InputError(f"{data}: no two photos of one split can be paired; add photos")
    if alone := len(photos) - len({pair.target for pair in pairs}):
        log.info("%s: left out for want of a partner in their split: %d", data, alone)
    check_report(folder, [MANIFEST], [data], force=bool(settings and settings.force))
    outputs = Path(folder).absolute()
    tasks = (Task.of(p.source.path, p.target.path, output=outputs / p.name) for p in pairs)
    summary = run_swaps(tasks, folder, settings, **options)
    failed = {entry.output for entry in summary.failures}
    rows = (_new_row(pair) for pair in pairs if str(outputs / pair.name) not in failed)
    write_report(folder, {MANIFEST: as_csv(NEW_COLUMNS, rows)})
    return summary


def pair_at_random(
    photos: list[Photo], *, seed: int, count: int, pairing: Pairing
) -> Iterator[Pair]:
    """Up to `count` different sources for each photo. The order of `photos` does not matter."""

    def person(photo: Photo) -> tuple[str, str]:
        """Whom a photo must not be paired with. One without a subject is a person of its own."""
        alone = pairing == "same-subject" or not photo.subject
        return ("", photo.name) if alone else (photo.subject, "")

    pools: dict[tuple[str, str], list[Photo]] = {}
    for photo in sorted(photos, key=lambda photo: (person(photo), photo.name)):
        shared = {"any": "", "same-label": photo.label, "same-subject": photo.subject}[pairing]
        if shared or pairing == "any":
            pools.setdefault((photo.split, shared), []).append(photo)
    for pool in pools.values():
        for target in pool:
            start = bisect_left(pool, person(target), key=person)
            own = bisect_right(pool, person(target), key=person) - start
            others = range(len(pool) - own)
            chance = random.Random(os.fsencode(f"{seed} {target.name}"))
            for number, at in enumerate(chance.sample(others, min(count, len(others))), 1):
                name = Path(target.name)
                name = name.with_stem(f"{name.stem}-{number}") if count > 1 else name
                yield Pair(pool[at if at < start else at + own], target, name.as_posix())


def list_photos(data: Path, folder: PathLike) -> list[Photo]:
    """The photos of a manifest, or of a folder less the output `folder`."""
    if data.is_dir():
        names = names_in(data, apart_from=folder, suffixes=PICTURE_SUFFIXES)
        return [Photo(str(data / name), name.as_posix()) for name in names]
    rows: dict[str, list[str]] = {}
    # Two spellings of one subject would pair them with themselves, so all take the first.
    spellings: dict[tuple[str, str], str] = {}
    for row in read_table(data, MANIFEST_COLUMNS, required=1):
        (_, cell), *others = row.cells.items()
        facts = [spellings.setdefault((column, folded(text)), text) for column, text in others]
        if not cell:
            raise InputError(f"{data}: line {row.line} has no path; fill it in")
        path = os.path.normpath(path_in(data.parent.absolute(), cell))
        if rows.setdefault(path, facts) != facts:
            raise InputError(f"{data}: line {row.line} lists {cell} again, differently; keep one")
    if not rows:
        raise InputError(f"{data}: has no rows; write one for each photo: path,subject,label,split")
    if not any(split for *_, split in rows.values()):
        log.info("%s: has no splits, so any two of its photos may be paired", data)
    root = os.path.commonpath([os.path.normpath(data.parent.absolute()), *rows])
    return [Photo(path, Path(path).relative_to(root).as_posix(), *rows[path]) for path in rows]


def _new_row(pair: Pair) -> list[str]:
    source, target = pair.source, pair.target
    new = [pair.name, source.subject, target.label, target.split]
    return [*new, source.name, target.name, source.label, target.subject]
