"""Contact sheets of random and worst results."""

from collections.abc import Sequence
from random import Random

from facegraft.evaluation.figures import PLAIN_SWAPS, of_protocol
from facegraft.evaluation.protocols import FACE_PRESERVING, INTRA_SUBJECT
from facegraft.evaluation.scores import Score, result_maker
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.method import Method
from facegraft.reports.contact_sheet import contact_sheet, portrait
from facegraft.reports.page import Html, element, figure, gallery

EXAMPLES = 8
CELL_PX = 180


def example_sheets(name: str, method: Method | None, scores: Sequence[Score], seed: int) -> Html:
    """The results are made or read again, so that a run never holds more than a few."""
    inter = _distinct(of_protocol(scores, FACE_PRESERVING) or of_protocol(scores, PLAIN_SWAPS))
    made = [score for score in inter if not score.verdict.failed]
    made.sort(key=lambda score: score.cosine_to_source - score.cosine_to_target)
    sheets = {
        "random results": _sample(inter, seed),
        "worst results, by the cosine to the source less that to the target": made[:EXAMPLES],
        "random intra-subject results": _sample(
            _distinct(of_protocol(scores, INTRA_SUBJECT)), seed
        ),
    }
    parts = []
    for title, chosen in sheets.items():
        if chosen:
            strips = gallery(_strip(score, method) for score in chosen)
            parts += [element("h3", f"{name}: {title}"), strips]
    return element("div", *parts)


def _distinct(scores: Sequence[Score]) -> list[Score]:
    return list({score.trial.swap: score for score in scores}.values())


def _sample(scores: Sequence[Score], seed: int) -> list[Score]:
    return Random(seed).sample(scores, min(EXAMPLES, len(scores)))


def _strip(score: Score, method: Method | None) -> Html:
    swap = score.trial.swap
    source, target = load_picture(swap.source), load_picture(swap.target)
    result = target
    if not score.verdict.failed:
        result = result_maker(method, {swap.source: score.source, swap.target: score.target})(swap)
    same_size = result.pixels.shape == target.pixels.shape
    cells: list[Picture] = [
        portrait(source, score.source.landmarks),
        portrait(target, score.target.landmarks),
        portrait(result, score.target.landmarks if same_size else None),
    ]
    caption = (
        f"{swap.source.name} onto {swap.target.name}: {score.cosine_to_source:.2f} to the source, "
        f"{score.cosine_to_target:.2f} to the target. {score.verdict.problem}"
    )
    return figure(contact_sheet(cells, columns=3, cell_px=CELL_PX), caption.strip())
