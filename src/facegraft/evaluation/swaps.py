"""Scores for finished swaps, from any tool."""

from pathlib import Path

from facegraft.errors import InputError
from facegraft.evaluation.figures import Figures
from facegraft.evaluation.pairings import read_pairings
from facegraft.evaluation.report import report_on
from facegraft.evaluation.work import Work
from facegraft.media.files import PathLike
from facegraft.perception.recognition import Recognizer


def evaluate_swaps(
    pairs: PathLike,
    report: PathLike,
    *,
    name: str = "swaps",
    recognizer: Recognizer | PathLike | None = None,
    allow_missing: bool = False,
    seed: int = 0,
    force: bool = False,
    work: Work | None = None,
) -> Figures:
    """Score the rows of source, target and output in a CSV, and write the folder `report`.

    The `pairings.csv` of an LFW report gives the figures of the protocols too. With
    `allow_missing`, an output that does not exist is a failed swap. `seed` picks the examples.
    Returns what `figures.json` holds.
    """
    trials = read_pairings(Path(pairs))
    outputs = (trial.swap.output for trial in trials)
    missing = [path for path in outputs if path and not path.exists()]
    if missing and not allow_missing:
        raise InputError(
            f"{missing[0]}: no such image ({len(missing)} of {len(trials)} outputs are missing); "
            "make the swaps, or pass --allow-missing to count them as failed"
        )
    return report_on(
        trials,
        {name: None},
        report,
        list_path=Path(pairs),
        recognizer=recognizer,
        seed=seed,
        force=force,
        work=work or Work(),
    )
