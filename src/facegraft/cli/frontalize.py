"""`facegraft frontalize`: front views in a standard portrait."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.method import as_method


def command(
    photo: Annotated[Path, typer.Argument(metavar="IN", help="A photo, a .face, or a folder.")],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="OUT", help="The new file, or a folder.")
    ],
    portrait: Annotated[
        Path | None,
        typer.Option(metavar="PHOTO", help="A frontal portrait in place of the built-in average."),
    ] = None,
    face: options.FaceNumber = None,
    points: options.PointsFile = None,
    method: options.RelightingMethod = "auto",
    model: options.ModelFile = None,
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    key: options.PrivateKey = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    record: options.Record = None,
) -> None:
    """Show each face frontal, neutral and evenly lit, with a standard hair and shoulders."""
    from facegraft.jobs.frontalize.photo import FrontalizeJob

    job = FrontalizeJob(
        portrait=portrait,
        face=face,
        points=points,
        method=replace(as_method(method), model=model),
        visible_label=visible_label,
        signer=options.signer_from(certificate, key),
        force=force,
    )
    if photo.is_dir() and points:
        raise typer.BadParameter("--points is for one photo, and IN is a folder")
    if not (photo.is_dir() or options.names_a_folder(output)):
        job(photo, Path(output))
        return
    from facegraft.cli.batches import batch_options, conclude
    from facegraft.jobs.frontalize.folder import frontalize_many

    how = batch_options("Turning", record, workers, scheduler)
    conclude(frontalize_many(photo, output, job=job, **how))
