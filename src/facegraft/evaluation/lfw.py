"""The LFW protocols of Nirkin et al. 2017, section 4.3."""

from collections.abc import Sequence
from pathlib import Path

from facegraft.errors import InputError
from facegraft.evaluation.figures import Figures
from facegraft.evaluation.lfw_files import read_album, read_pairs
from facegraft.evaluation.protocols import draw_trials
from facegraft.evaluation.report import report_on
from facegraft.evaluation.work import Work
from facegraft.media.files import PathLike
from facegraft.method import AUTO, Method, as_method
from facegraft.perception.recognition import Recognizer


def evaluate_lfw(
    images: PathLike,
    pairs: PathLike,
    report: PathLike,
    *,
    methods: Sequence[Method | str] = (AUTO,),
    recognizer: Recognizer | PathLike | None = None,
    seed: int = 0,
    force: bool = False,
    work: Work | None = None,
) -> Figures:
    """Run the protocols with each method on the same pairings, and write the folder `report`.

    Returns what `figures.json` holds.
    """
    named = {method.name: method for method in map(as_method, methods)}
    if not methods or len(named) < len(methods):
        raise InputError("an evaluation takes one or more methods, each with a name of its own")
    album = read_album(Path(images))
    trials = draw_trials(read_pairs(Path(pairs), album, Path(images)), album, seed)
    return report_on(
        trials,
        named,
        report,
        list_path=Path(pairs),
        recognizer=recognizer,
        seed=seed,
        force=force,
        work=work or Work(),
    )
