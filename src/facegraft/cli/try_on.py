"""`facegraft try-on`: a customer in other hairstyles."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from facegraft.cli import options
from facegraft.cli.progress import progress
from facegraft.jobs.output import OutputSettings
from facegraft.method import as_method


def command(
    customer: Annotated[Path, typer.Argument(metavar="CUSTOMER", help="A photo or a .face.")],
    styles: Annotated[
        list[Path], typer.Argument(metavar="STYLES...", help="A library, or plain photos.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The folder for the pictures.")
    ],
    names: Annotated[
        list[str] | None,
        typer.Option("--style", metavar="NAME", help="Only this style of it. Can be repeated."),
    ] = None,
    suffix: Annotated[
        Literal["jpg", "png", "webp", "tif"], typer.Option("--format", help="Of the pictures.")
    ] = "jpg",
    face: options.FaceNumber = None,
    points: options.PointsFile = None,
    method: options.RelightingMethod = "auto",
    model: options.ModelFile = None,
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    key: options.PrivateKey = None,
    force: options.Force = False,
) -> None:
    """Write CUSTOMER in each style and view, and a sheet to compare them."""
    from facegraft.jobs.sources import as_donor
    from facegraft.jobs.try_on.files import try_on_files
    from facegraft.storage.hairstyles import find_hairstyle

    if names and len(styles) > 1:
        raise typer.BadParameter("--style chooses from one library")
    chosen = replace(as_method(method), model=model)
    signer = options.signer_from(certificate, key)
    tried = try_on_files(
        as_donor(customer, chosen, face=face, points=points),
        [find_hairstyle(name, styles[0]) for name in names] if names else styles,
        output,
        method=chosen,
        suffix=f".{suffix}",
        settings=OutputSettings(visible_label=visible_label, signer=signer, force=force),
        progress=lambda files: progress(files, "Trying on", total=len(files)),
    )
    if tried.sheet:
        print(tried.sheet)
    if tried.failures:
        raise typer.Exit(1)
