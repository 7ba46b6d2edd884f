"""Front views of a whole folder."""

from collections.abc import Sequence
from typing import Unpack

from facegraft.batch.files import BatchOptions, Summary, run_batch
from facegraft.batch.plan import mirror
from facegraft.jobs.frontalize.photo import FrontalizeJob, prepare_portrait
from facegraft.media.files import FACE_SUFFIX, PICTURE_SUFFIXES, PathLike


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
    tasks = mirror(photos, folder, suffixes=PICTURE_SUFFIXES | {FACE_SUFFIX})
    return run_batch(job, tasks, folder, **options)
