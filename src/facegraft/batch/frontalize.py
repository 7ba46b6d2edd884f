"""Front views of a whole folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from facegraft.batch.files import BatchOptions, Summary, run_batch
from facegraft.batch.plan import mirror
from facegraft.jobs.frontalize import FrontalizeJob, prepare_portrait
from facegraft.media.files import FACE_SUFFIX, PICTURE_SUFFIXES, PathLike, is_face_file


def frontalize_many(
    photos: PathLike | Sequence[PathLike],
    folder: PathLike,
    *,
    job: FrontalizeJob | None = None,
    **options: Unpack[BatchOptions],
) -> Summary:
    """Write a front view of each photo under its own name in `folder`; a `.face` gives a PNG."""
    job = job or FrontalizeJob()
    if job.portrait:
        # A portrait that will not do is told once, and not for each photo.
        prepare_portrait(job.portrait, method=job.method)
    given = [photos] if isinstance(photos, str | os.PathLike) else photos
    tasks = [
        replace(task, output=f"{Path(task.output).with_suffix('.png')}")
        if is_face_file(task.output)
        else task
        for task in mirror(given, folder, suffixes=PICTURE_SUFFIXES | {FACE_SUFFIX})
    ]
    return run_batch(job, tasks, folder, **options)
