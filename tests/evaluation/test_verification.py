import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn import metrics

from facegraft.evaluation.verification import best_threshold, roc_curve, verify


def noisy_scores(seed, count=400, decimals=6):
    rng = np.random.default_rng(seed)
    same = rng.random(count) < 0.4
    return np.round(rng.normal(1.5 * same, 1), decimals), same


def reference_eer(scores, same):
    false_accepts, true_accepts, _ = metrics.roc_curve(same, scores)
    return brentq(lambda rate: 1 - rate - np.interp(rate, false_accepts, true_accepts), 0, 1)


def reference_threshold(scores, same):
    candidates = sorted(set(scores), reverse=True)
    return max(candidates, key=lambda level: np.sum((scores >= level) == same))


@pytest.mark.parametrize("decimals", [6, 1, 0], ids=["distinct", "ties", "many ties"])
@pytest.mark.parametrize("seed", range(3))
def test_curve_area_and_eer_agree_with_scikit_learn(seed, decimals):
    scores, same = noisy_scores(seed, decimals=decimals)
    roc = roc_curve(scores, same)
    expected = metrics.roc_curve(same, scores, drop_intermediate=False)
    np.testing.assert_allclose([roc.false_accepts, roc.true_accepts, roc.thresholds], expected)
    assert roc.area == pytest.approx(metrics.roc_auc_score(same, scores))
    assert roc.equal_error_rate == pytest.approx(reference_eer(scores, same), abs=1e-9)
    assert best_threshold(scores, same) == reference_threshold(scores, same)


@pytest.mark.parametrize(
    ("scores", "eer"), [([4, 3, 2, 1], 0), ([1, 2, 3, 4], 1), ([1, 1, 1, 1], 0.5)]
)
def test_eer_at_the_extremes(scores, eer):
    same = np.array([True, True, False, False])
    assert roc_curve(np.array(scores, float), same).equal_error_rate == eer


def test_threshold_keeps_within_the_false_accept_rate():
    scores, same = noisy_scores(0, 2000)
    threshold = roc_curve(scores, same).threshold_at(0.01)
    next_lower = scores[scores < threshold].max()
    assert np.mean(scores[~same] >= threshold) <= 0.01 < np.mean(scores[~same] >= next_lower)


def test_trials_are_averaged_within_folds_and_thresholds_come_from_other_folds():
    scores, same = noisy_scores(1, 600)
    folds, trials = np.arange(600) % 3, np.arange(600) // 300
    scores += 0.7 * folds + 5 * trials
    expected = np.zeros((3, 2, 3))
    for fold, trial in np.ndindex(3, 2):
        test, train = (trials == trial) & (folds == fold), (trials == trial) & (folds != fold)
        accepted = scores[test] >= reference_threshold(scores[train], same[train])
        expected[fold, trial] = (
            1 - reference_eer(scores[test], same[test]),
            metrics.accuracy_score(same[test], accepted),
            metrics.roc_auc_score(same[test], scores[test]),
        )
    per_fold = 100 * expected.mean(axis=1)
    found = verify(scores, same, folds, trials)
    figures = found.one_minus_eer, found.accuracy, found.nauc
    np.testing.assert_allclose([each.mean for each in figures], per_fold.mean(axis=0))
    np.testing.assert_allclose([each.spread for each in figures], per_fold.std(axis=0, ddof=1))


def test_one_usable_fold_has_no_accuracy_and_no_spread():
    scores, same = np.array([0.9, 0.1, 0.3, 0.2]), np.array([True, False, False, False])
    found = verify(scores, same, np.array([1, 1, 2, 2]), np.zeros(4))
    assert (found.one_minus_eer.mean, found.one_minus_eer.spread) == (100, None)
    assert found.accuracy.mean is None
