"""`facegraft reconstruct`: a 3D face from photos."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.method import as_method


def command(
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTO...", help="Photos of one person, or a folder.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="NAME.face, .glb or .obj.")
    ],
    face: options.FaceNumber = None,
    points: options.PointsFile = None,
    method: options.RelightingMethod = "auto",
    model: options.ModelFile = None,
    force: options.Force = False,
) -> None:
    """Make one 3D face from the photos, with the expression of the first.

    A .face file is a source for any command, and this one turns it into a mesh. --face and
    --points are about the first photo.

    \b
      facegraft reconstruct front.jpg left.jpg right.jpg -o me.face
      facegraft reconstruct me.face -o me.glb
    """
    from facegraft.jobs.reconstruct.files import reconstruct_file

    chosen = replace(as_method(method), model=model)
    reconstruct_file(photos, output, face=face, points=points, method=chosen, force=force)
