import json

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

from facegraft.cli import invoke
from facegraft.errors import FacegraftError
from facegraft.evaluation.masks import evaluate_masks, mask_figures, overlap
from facegraft.evaluation.work import Work

HERE = Work(workers=1)


@pytest.fixture
def masks(tmp_path):
    rng = np.random.default_rng(0)
    pairs = [rng.random((2, side, 30)) < share for side, share in [(20, 0.3), (50, 0.7)]]
    for folder in "predicted", "truth":
        (tmp_path / folder).mkdir()
    for number, (predicted, truth) in enumerate(pairs):
        Image.fromarray(predicted * np.uint8(255)).save(tmp_path / f"predicted/{number}.png")
        Image.fromarray(truth * np.uint8(255)).save(tmp_path / f"truth/{number}.tif")
    return tmp_path / "predicted", tmp_path / "truth", pairs


def test_the_command_agrees_with_scikit_learn(masks, capsys):
    predicted, truth, pairs = masks
    assert invoke(["evaluate", "masks", str(predicted), str(truth), "--json", "--workers=1"]) == 0
    flat = [(true.ravel(), found.ravel()) for found, true in pairs]
    assert json.loads(capsys.readouterr().out) == pytest.approx(
        {
            "iou": 100 * np.mean([metrics.jaccard_score(*pair) for pair in flat]),
            "global_accuracy": 100 * metrics.accuracy_score(*np.hstack(flat)),
            "face_recall": 100 * np.mean([metrics.recall_score(*pair) for pair in flat]),
            "masks": 2,
        }
    )


def test_a_picture_without_a_face_has_no_recall():
    empty, full = np.zeros((4, 4), bool), np.ones((4, 4), bool)
    figures = mask_figures([overlap(empty, empty), overlap(full, full), overlap(full, empty)])
    assert (figures.iou, figures.face_recall) == pytest.approx((200 / 3, 100))


def test_a_missing_prediction_is_refused_or_counted_as_empty(masks):
    predicted, truth, _ = masks
    alone = evaluate_masks(predicted / "0.png", truth / "0.tif")
    (predicted / "1.png").unlink()
    with pytest.raises(FacegraftError, match=r"1\.tif: has no mask"):
        evaluate_masks(predicted, truth, work=HERE)
    figures = evaluate_masks(predicted, truth, allow_missing=True, work=HERE)
    assert figures.iou == pytest.approx(alone.iou / 2)


def test_masks_of_two_sizes_are_named(masks):
    predicted, truth, _ = masks
    with pytest.raises(FacegraftError, match=r"0\.png: .*30 x 20.*30 x 50"):
        evaluate_masks(predicted / "0.png", truth / "1.tif")
