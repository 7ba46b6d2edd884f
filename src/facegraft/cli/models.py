"""`facegraft models`: what the program runs on, and fetching it ahead."""

from typing import Annotated

import typer

from facegraft.cli.progress import say
from facegraft.errors import ModelError


def command(
    list_only: Annotated[bool, typer.Option("--list", help="Fetch nothing.")] = False,
) -> None:
    """List each model with its licence and place, and fetch the missing ones for use offline.

    They are kept in your cache, or in the folder that FACEGRAFT_MODELS names. Swaps do not use the
    recogniser, so failing to fetch it is only a warning.
    """
    from facegraft.perception import weights

    failures: dict[object, ModelError] = {}
    for model in weights.MODELS:
        place = weights.locate(model)
        if not (place or list_only or model.origin in failures):
            try:
                place = weights.path_of(model)
            except ModelError as error:
                failures[model.origin] = error
        print(model.name)
        print(f"  licence  {model.licence}")
        print(f"  source   {model.source}")
        print(f"  place    {place or 'not fetched'}", flush=True)
    optional = failures.pop(weights.RECOGNISER.origin, None)
    if failures:
        raise next(iter(failures.values()))
    if optional:
        say(f"facegraft: swaps work without the recogniser. {optional}")
