"""`facegraft reconstruct`: a 3D face from photos."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.method import as_method

PointsFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--points",
        metavar="[N=]FILE",
        help="Named points on the face of photo N, such as a profile. Can be repeated.",
    ),
]


def points_by_photo(given: list[str] | None, *, default: int | None) -> dict[int, Path]:
    """The files of `PointsFiles`, by photo. One without a number is for the photo `default`."""
    files: dict[int, Path] = {}
    for text in given or []:
        numbered = None if Path(text).exists() else re.fullmatch(r"(\d+)=(.+)", text)
        number, file = (int(numbered[1]), numbered[2]) if numbered else (default, text)
        if number is None:
            raise typer.BadParameter(f"say which photo the points are for, as in --points 2={text}")
        if number in files:
            raise typer.BadParameter(f"photo {number} has two files of points; write N=FILE")
        files[number] = Path(file)
    return files


def command(
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTO...", help="Photos of one person, or a folder.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="NAME.face, .glb or .obj.")
    ],
    face: options.FaceNumber = None,
    points: PointsFiles = None,
    method: options.RelightingMethod = "auto",
    model: options.ModelFile = None,
    force: options.Force = False,
) -> None:
    """Make one 3D face from the photos, with the expression of the first.

    A .face file is a source for any command, and this one turns it into a mesh. --face is about
    the first photo, and so is --points without a number.

    \b
      facegraft reconstruct front.jpg left.jpg right.jpg -o me.face
      facegraft reconstruct me.face -o me.glb
    """
    from facegraft.jobs.reconstruct.files import reconstruct_file

    chosen = replace(as_method(method), model=model)
    clicked = points_by_photo(points, default=1)
    reconstruct_file(photos, output, face=face, points=clicked, method=chosen, force=force)
