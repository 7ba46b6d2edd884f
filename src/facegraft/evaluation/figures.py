"""The figures of one method, as `figures.json` holds them. Shares are in percent."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from facegraft.evaluation.protocols import BASELINE, INTRA_SUBJECT, PROTOCOLS, Comparison
from facegraft.evaluation.scores import Score
from facegraft.evaluation.verification import verify

Figures = dict[str, Any]

PLAIN_SWAPS = "swaps"
"""In place of a protocol, for swaps that belong to none."""
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Bands:
    """Named ranges of one quantity of a score."""

    quantity: Callable[[Score], float]
    names: tuple[str, ...]
    edges: tuple[float, ...]

    def name_of(self, score: Score) -> str:
        value = self.quantity(score)
        return UNKNOWN if math.isnan(value) else self.names[bisect_right(self.edges, value)]


# The usual classes of the individual typology angle.
_TONES = ("dark", "brown", "tan", "intermediate", "light", "very light"), (-30, 10, 28, 41, 55)
_YAWS = ("0 to 10", "10 to 20", "20 to 30", "30 to 45", "45 and more"), (10, 20, 30, 45)
BREAKDOWNS = {
    "by_yaw_difference_deg": Bands(lambda score: score.yaw_difference_deg, *_YAWS),
    "by_source_skin_tone": Bands(lambda score: score.source.skin_tone_deg, *_TONES),
    "by_target_skin_tone": Bands(lambda score: score.target.skin_tone_deg, *_TONES),
}


def of_protocol(scores: Iterable[Score], protocol: str) -> list[Score]:
    """The scores of one protocol. The baseline is one inter-subject trial of each pair."""
    if protocol == BASELINE:
        inter = (s for s in scores if protocol_of(s) not in (INTRA_SUBJECT, PLAIN_SWAPS))
        return list({comparison_of(score).pair: score for score in inter}.values())
    return [score for score in scores if protocol_of(score) == protocol]


def protocol_of(score: Score) -> str:
    return score.trial.comparison.protocol if score.trial.comparison else PLAIN_SWAPS


def comparison_of(score: Score) -> Comparison:
    assert score.trial.comparison is not None
    return score.trial.comparison


def method_figures(scores: Sequence[Score]) -> Figures:
    """One entry for the baseline and for each protocol, or one for plain swaps."""
    if scores[0].trial.comparison is None:
        return {PLAIN_SWAPS: _results(scores)}
    baseline = of_protocol(scores, BASELINE)
    figures = {BASELINE: _verification(baseline, swapped=False)}
    for protocol in PROTOCOLS:
        chosen = of_protocol(scores, protocol)
        figures[protocol] = _verification(chosen, swapped=True) | _results(chosen)
    figures[INTRA_SUBJECT] |= _intra_subject_extras(scores, figures[INTRA_SUBJECT])
    return figures


def _verification(scores: Sequence[Score], *, swapped: bool) -> Figures:
    comparisons = [comparison_of(score) for score in scores]
    found = verify(
        np.array([score.score if swapped else score.unswapped_score for score in scores]),
        np.array([each.same for each in comparisons], bool),
        np.array([each.fold for each in comparisons]),
        np.array([each.side if swapped else 0 for each in comparisons]),
    )
    figures: Figures = {}
    for name, figure in vars(found).items():
        figures |= {name: _rounded(figure.mean), f"{name}_std": _rounded(figure.spread)}
    return figures | {"pairs": len({each.pair for each in comparisons})}


def _intra_subject_extras(scores: Sequence[Score], swapped: Figures) -> Figures:
    """These pairs are not the baseline's, so their drop is taken from a baseline of their own."""
    intra = of_protocol(scores, INTRA_SUBJECT)
    listed, kept = (
        {comparison_of(s).pair: {s.trial.original, comparison_of(s).reference} for s in chosen}
        for chosen in (of_protocol(scores, BASELINE), intra)
    )
    unswapped = _verification(intra, swapped=False)
    before, after = unswapped["one_minus_eer"], swapped["one_minus_eer"]
    return {
        "pairs_left_out": len(listed.keys() - kept.keys()),
        "pairs_with_a_replaced_subject": sum(listed.get(n, kept[n]) != kept[n] for n in kept),
        "unswapped": unswapped,
        "drop": None if after is None else _rounded(before - after),
    }


def _results(scores: Sequence[Score]) -> Figures:
    verdicts = [score.verdict for score in scores]
    figures = _identity(scores) | {
        "failed": sum(each.failed for each in verdicts),
        "without_a_face": sum(bool(each.problem) and not each.failed for each in verdicts),
        "pose_error_deg": _mean(each.pose_error_deg for each in verdicts),
        "expression_error": _mean(each.expression_error for each in verdicts),
        "light_error": _mean(each.light_error for each in verdicts),
    }
    for key, bands in BREAKDOWNS.items():
        groups: dict[str, list[Score]] = {name: [] for name in (*bands.names, UNKNOWN)}
        for score in scores:
            groups[bands.name_of(score)].append(score)
        figures[key] = {name: _identity(group) for name, group in groups.items() if group}
    return figures


def _identity(scores: Sequence[Score]) -> Figures:
    genuine = (s for s in scores if s.trial.comparison and s.trial.comparison.same)
    return {
        "results": len(scores),
        "nearer_to_source": _mean(100 * (s.cosine_to_source > s.cosine_to_target) for s in scores),
        "cosine_to_source": _mean(score.cosine_to_source for score in scores),
        "cosine_to_target": _mean(score.cosine_to_target for score in scores),
        "same_pair_cosine": _mean(score.score for score in genuine),
    }


def _mean(values: Iterable[float]) -> float | None:
    known = [value for value in values if not math.isnan(value)]
    return _rounded(math.fsum(known) / len(known)) if known else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
