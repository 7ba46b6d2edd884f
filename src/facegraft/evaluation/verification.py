"""Face verification figures over folds (Nirkin et al. 2017, section 4.3).

`scores` is (n,), higher for more alike, and `same` is (n,) bool. Rates run from 0 to 1.
"""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Roc:
    """One point for each distinct score, accepting that score and above, after the origin."""

    false_accepts: Floats
    true_accepts: Floats
    thresholds: Floats

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_accepts, self.false_accepts))

    @property
    def equal_error_rate(self) -> float:
        """Where the straight line between two points has as many false accepts as rejects."""
        excess = self.false_accepts - (1 - self.true_accepts)
        return float(np.interp(0, excess, self.false_accepts))

    def threshold_at(self, false_accept_rate: float) -> float:
        """The lowest score to accept while staying within that rate."""
        return float(self.thresholds[self.false_accepts <= false_accept_rate][-1])


@dataclass(frozen=True)
class Figure:
    """A percentage: its mean over folds and, given two or more, their standard deviation."""

    mean: float | None
    spread: float | None


@dataclass(frozen=True)
class Verification:
    one_minus_eer: Figure
    accuracy: Figure
    """Has no value for a single fold, which leaves none to take the threshold from."""
    nauc: Figure


def roc_curve(scores: Floats, same: Flags) -> Roc:
    """Needs at least one pair of each kind."""
    order = np.argsort(-scores, kind="stable")
    scores, same = scores[order], same[order]
    last_of_ties = np.append(scores[1:] != scores[:-1], True)
    false_accepts = np.append(0, np.cumsum(~same)[last_of_ties])
    true_accepts = np.append(0, np.cumsum(same)[last_of_ties])
    return Roc(
        false_accepts / false_accepts[-1],
        true_accepts / true_accepts[-1],
        np.append(np.inf, scores[last_of_ties]),
    )


def best_threshold(scores: Floats, same: Flags) -> float:
    """The score, accepted with all above it, that gets the most pairs right."""
    roc = roc_curve(scores, same)
    gain = np.rint(roc.true_accepts * same.sum() - roc.false_accepts * (~same).sum())
    return float(roc.thresholds[gain.argmax()])


def verify(scores: Floats, same: Flags, folds: Indices, trials: Indices) -> Verification:
    """Each figure for each fold, averaged over the trials and then over the folds.

    `folds` and `trials` are (n,) labels. A trial is one pass over the pairs, such as that with
    the first photos swapped. A fold that lacks either kind of pair has no figures.
    """
    eer: list[float] = []
    accuracy: list[float] = []
    area: list[float] = []
    for fold in np.unique(folds):
        curves, hits = [], []
        for trial in np.unique(trials):
            test = (trials == trial) & (folds == fold)
            train = (trials == trial) & (folds != fold)
            if not has_both_kinds(same[test]):
                continue
            curves.append(roc_curve(scores[test], same[test]))
            if has_both_kinds(same[train]):
                accepted = scores[test] >= best_threshold(scores[train], same[train])
                hits.append(np.mean(accepted == same[test]))
        if curves:
            eer.append(float(np.mean([1 - curve.equal_error_rate for curve in curves])))
            area.append(float(np.mean([curve.area for curve in curves])))
        if hits:
            accuracy.append(float(np.mean(hits)))
    return Verification(_over_folds(eer), _over_folds(accuracy), _over_folds(area))


def has_both_kinds(same: Flags) -> bool:
    return bool(same.any() and not same.all())


def _over_folds(rates: list[float]) -> Figure:
    return Figure(
        100 * float(np.mean(rates)) if rates else None,
        100 * float(np.std(rates, ddof=1)) if len(rates) > 1 else None,
    )
