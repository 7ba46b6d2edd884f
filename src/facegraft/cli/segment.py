"""`facegraft segment`: masks of the visible face."""

from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options


def command(
    photos: Annotated[list[Path], typer.Argument(metavar="IN...", help="Photos, or a folder.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A folder for <stem>.png, or one photo's .png."
        ),
    ],
    classes: Annotated[
        bool,
        typer.Option(
            "--classes",
            help="Write 0 other, 1 face, 2 hair, 3 ears and neck, 4 spectacles, 5 clear lens.",
        ),
    ] = False,
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Write the photo with the classes tinted.")
    ] = False,
    soft: Annotated[bool, typer.Option("--soft", help="Keep the grey levels of the edge.")] = False,
    face: options.FaceNumber = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE.onnx", help="A network that you trained.")
    ] = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    record: options.Record = None,
) -> None:
    """Write a mask with 255 on the main face's visible skin, eyes, mouth and beard.

    Ears, neck, hair, spectacles and anything else in front are 0.
    """
    from facegraft.jobs.segment import SegmentJob, View
    from facegraft.media.files import PICTURE_SUFFIXES

    if classes + overlay + soft > 1:
        raise typer.BadParameter("give only one of --classes, --overlay and --soft")
    view: View = "classes" if classes else "overlay" if overlay else "soft" if soft else "mask"
    job = SegmentJob(view, face, model, force)
    if len(photos) == 1 and not photos[0].is_dir() and not (scheduler or record):
        is_file = output.suffix.lower() in PICTURE_SUFFIXES and not output.is_dir()
        job(photos[0], output if is_file else output / f"{photos[0].stem}.png")
        return

    from facegraft.batch.files import run_batch
    from facegraft.batch.plan import mirror
    from facegraft.cli.batches import batch_options, conclude

    tasks = mirror(photos, output, suffixes=PICTURE_SUFFIXES, output_suffix=".png")
    how = batch_options("Segmenting", record, workers, scheduler)
    conclude(run_batch(job, tasks, output, **how))
