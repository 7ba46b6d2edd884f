"""`facegraft augment`: new pictures for a data set."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from facegraft.cli import options


def command(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A folder, or a CSV of path, subject, label, split."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="For pictures and manifest.csv.")
    ],
    seed: options.Seed = 0,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="New faces for each photo.")] = 1,
    pairing: Annotated[
        Literal["any", "same-label", "same-subject"],
        typer.Option(help="Any other subject, one with the same label, or the same subject."),
    ] = "any",
    method: options.MethodName = "auto",
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    key: options.PrivateKey = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    record: options.Record = None,
) -> None:
    """Give each photo of a data set the face of another, chosen at random within its split."""
    from facegraft.cli.batches import batch_options, conclude
    from facegraft.jobs.augment import augment
    from facegraft.jobs.swap.files import SwapSettings
    from facegraft.method import as_method

    settings = SwapSettings(
        method=as_method(method),
        visible_label=visible_label,
        signer=options.signer_from(certificate, key),
        force=force,
    )
    how = batch_options("Swapping", record, workers, scheduler)
    conclude(
        augment(data, output, seed=seed, count=count, pairing=pairing, settings=settings, **how)
    )
