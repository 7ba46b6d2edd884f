"""`facegraft hairstyle`: keep a library of styles."""

from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli.progress import say
from facegraft.cli.reconstruct import PointsFiles, points_by_photo
from facegraft.errors import InputError

command = typer.Typer(help="Keep a library of hairstyles for try-on.", rich_markup_mode=None)

Library = Annotated[Path, typer.Option("--library", metavar="DIR", help="The library's folder.")]


@command.command()
def add(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="Views of one style.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What to call it.")],
    library: Library,
    points: PointsFiles = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a style of that name.")] = False,
) -> None:
    """Analyse a style once, and store it."""
    from facegraft.jobs.try_on.photo import add_hairstyle

    clicked = points_by_photo(points, default=1 if len(photos) == 1 else None)
    style = add_hairstyle(photos, name, library, points=clicked, force=force)
    print(f"Added {style.name} ({_views(len(style.views))}) to {library}")


@command.command("list")
def list_styles(library: Library) -> None:
    """Name each style, with its number of views and its warnings."""
    from facegraft.storage.hairstyles import describe_hairstyle, hairstyle_paths

    paths, damaged = hairstyle_paths(library), False
    for path in paths:
        try:
            style = describe_hairstyle(path)
        except InputError as error:
            say(f"facegraft: {error}")
            damaged = True
            continue
        print("\n  ".join([f"{style.name}\t{_views(style.views)}", *style.warnings]))
    if not paths:
        say(f"{library}: holds no hairstyle yet")
    if damaged:
        raise typer.Exit(1)


@command.command()
def remove(
    library: Library,
    name: Annotated[str | None, typer.Argument(metavar="NAME")] = None,
    named: Annotated[str | None, typer.Option("--name", metavar="NAME", help="As in add.")] = None,
) -> None:
    """Delete a style from the library."""
    from facegraft.storage.hairstyles import remove_hairstyle

    if (name is None) == (named is None):
        raise typer.BadParameter("give the name of one style")
    remove_hairstyle(name or named or "", library)
    print(f"Removed {name or named} from {library}")


def _views(count: int) -> str:
    return "1 view" if count == 1 else f"{count} views"
