"""`facegraft models`: what the program runs on, and fetching it ahead."""

from typing import Annotated

import typer

from facegraft.cli.progress import say
from facegraft.errors import ModelError


def command(
    list_only: Annotated[bool, typer.Option("--list", help="Fetch nothing.")] = False,
) -> None:
    """List each model with its licence and place, and fetch the missing ones for use offline.

    They are kept in your cache, or in the folder that FACEGRAFT_MODELS names. Failing to fetch a
    model that swaps do not use is only a warning.
    """
    from facegraft.perception import weights

    fatal = None
    for model in weights.MODELS:
        place = weights.locate(model)
        if not (place or list_only or fatal):
            try:
                place = weights.path_of(model)
            except ModelError as error:
                if model.only_for:
                    say(f"facegraft: {error}. Only {model.only_for} needs it.")
                else:
                    fatal = error
        print(model.name)
        print(f"  licence  {model.licence}")
        print(f"  source   {model.source}")
        print(f"  place    {place or 'not fetched'}", flush=True)
    if fatal:
        raise fatal
