"""`facegraft audit`: look over what `anonymize` did."""

from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options


def command(
    given: Annotated[Path, typer.Argument(metavar="IN", help="The originals.")],
    anonymized: Annotated[Path, typer.Argument(metavar="OUT", help="What `anonymize` wrote.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="REPORT", help="The pages' folder, if not your state folder."
        ),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The --record that `anonymize` was given.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write pages of before and after, with the most doubtful files first."""
    from facegraft.jobs.anonymize.audit import audit

    result = audit(given, anonymized, output, record=record, force=force)
    print(f"Audit: {result.page}")
    print(f"Add missed faces to {result.corrections}, and give it to `anonymize --corrections`.")
