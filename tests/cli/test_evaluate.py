import csv
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from facegraft.cli import invoke
from facegraft.evaluation import scores
from facegraft.evaluation.protocols import PROTOCOLS

ANN, BOB, CY, DEE = "Abel_Pacheco", "Akhmed_Zakayev", "Amber_Tamblyn", "Aaron_Sorkin"
PAIRS = f"2 1\n{BOB} 1 3\n{ANN} 1 {DEE} 1\n{CY} 1 2\n{BOB} 2 {CY} 2\n"


@pytest.fixture(scope="module")
def evaluate(shared):
    def evaluate(*arguments, workers=1):
        judge = shared / "judge/mobilefacenet.onnx"
        options = [f"--recognizer={judge}", f"--workers={workers}"]
        return invoke(["evaluate", arguments[0], *options, *map(str, arguments[1:])])

    return evaluate


@pytest.fixture(scope="module")
def lfw(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lfw")
    for name, numbers in {ANN: (1, 4), BOB: (1, 2, 3), CY: (1, 2), DEE: (1,)}.items():
        (folder / name).mkdir()
        for number in numbers:
            photo = f"{name}/{name}_{number:04d}.jpg"
            shutil.copyfile(shared / "data/lfw/images" / photo, folder / photo)
    (folder / "pairs.txt").write_text(PAIRS)
    return folder


@pytest.fixture(scope="module")
def report(evaluate, lfw, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    assert evaluate("lfw", lfw, lfw / "pairs.txt", "-o", folder) == 0
    return folder


def figures_in(report):
    return json.loads((report / "figures.json").read_text())


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_figures_are_those_of_the_scores(report):
    (figures,) = figures_in(report).values()
    assert list(figures) == ["baseline", *PROTOCOLS]
    assert figures["baseline"]["one_minus_eer"] == 100
    assert figures["face_preserving"]["nearer_to_source"] >= 75
    intra = figures["intra_subject"]
    assert (intra["pairs_left_out"], intra["pairs_with_a_replaced_subject"]) == (1, 1)
    for protocol in "baseline", "face_preserving", "context_preserving":
        trials = {}
        for row in rows_of(report / "scores.csv"):
            if row["protocol"] == protocol:
                trial = trials.setdefault((row["fold"], row["side"]), [])
                trial.append((int(row["same"]), float(row["score"])))
        areas = [roc_auc_score(*np.transpose(trial)) for trial in trials.values()]
        assert figures[protocol]["nauc"] == pytest.approx(100 * np.mean(areas))


def test_the_page_stands_alone_beside_the_paper(report):
    page = (report / "index.html").read_text()
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    for expected in "86.48 ± 1.74", "<polyline", "worst results", "Skin tone", "ResFace101":
        assert expected in page


def test_workers_change_nothing(evaluate, lfw, report, tmp_path):
    assert evaluate("lfw", lfw, lfw / "pairs.txt", "-o", tmp_path, workers=2) == 0
    for name in "figures.json", "scores.csv", "pairings.csv", "index.html":
        assert (tmp_path / name).read_bytes() == (report / name).read_bytes()


def test_the_same_swaps_from_files_get_the_same_figures(evaluate, report, tmp_path):
    pairings = shutil.copy(report / "pairings.csv", tmp_path)
    record = f"--record={tmp_path / 'record.jsonl'}"
    assert invoke(["swap", "--pairs", pairings, "--workers=1", record]) == 0
    assert evaluate("swaps", pairings, "-o", tmp_path / "again", "--name=auto") == 0
    assert figures_in(tmp_path / "again") == figures_in(report)


def test_the_ablations_are_four_different_methods(evaluate, lfw, tmp_path):
    assert evaluate("lfw", lfw, lfw / "pairs.txt", "-o", tmp_path, "--ablations") == 0
    figures = figures_in(tmp_path)
    assert list(figures) == ["Generic", "Est. 3D", "Seg.", "Est. 3D + Seg."]
    assert len({each["face_preserving"]["cosine_to_source"] for each in figures.values()}) == 4


def test_one_fold_without_intra_subject_pairs_has_only_what_it_can(evaluate, lfw, tmp_path):
    for name in ANN, DEE:
        shutil.copyfile(lfw / name / f"{name}_0001.jpg", tmp_path / f"{name}_0001.jpg")
    shutil.copytree(lfw / CY, tmp_path / CY)
    (tmp_path / "pairs.txt").write_text(f"1\n{CY} 1 2\n{ANN} 1 {DEE} 1\n")
    assert evaluate("lfw", tmp_path, tmp_path / "pairs.txt", "-o", tmp_path, "--method=nirkin") == 0
    figures = figures_in(tmp_path)["nirkin"]
    assert (figures["baseline"]["one_minus_eer"], figures["baseline"]["accuracy"]) == (100, None)
    intra = figures["intra_subject"]
    assert (intra["one_minus_eer"], intra["pairs"], intra["pairs_left_out"]) == (None, 0, 2)


def test_a_failed_swap_is_scored_as_its_target(evaluate, lfw, tmp_path, monkeypatch):
    def fail(*photos, method):
        raise ValueError("no fit")

    monkeypatch.setattr(scores, "swap_faces", fail)
    assert evaluate("lfw", lfw, lfw / "pairs.txt", "-o", tmp_path) == 0
    figures = figures_in(tmp_path)["auto"]
    assert figures["context_preserving"]["failed"] == 8
    assert figures["context_preserving"]["one_minus_eer"] == figures["baseline"]["one_minus_eer"]
    assert figures["face_preserving"]["cosine_to_target"] == pytest.approx(1)
    assert "no fit" in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize("fault", ["missing", "damaged", "line", "model", "foreign"])
def test_a_bad_input_is_named_before_any_work(evaluate, lfw, tmp_path, monkeypatch, capsys, fault):
    monkeypatch.delattr(scores, "observe")
    images = shutil.copytree(lfw, tmp_path / "images")
    culprit, options = images / CY / f"{CY}_0002.jpg", []
    if fault == "line":
        culprit = images / "pairs.txt"
    elif fault == "model":
        culprit = tmp_path / "model.onnx"
        options = ["--recognizer", culprit]
    elif fault == "foreign":
        culprit = tmp_path / "index.html"
    culprit.write_text("something else")
    if fault == "missing":
        culprit.unlink()
    assert evaluate("lfw", images, images / "pairs.txt", "-o", tmp_path, *options) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert culprit.name in message
    assert not (tmp_path / "figures.json").exists()


def test_finished_swaps_are_judged_from_their_pixels(evaluate, lfw, tmp_path, capsys):
    source, target = (lfw / name / f"{name}_0001.jpg" for name in (ANN, CY))
    with Image.open(target) as image:
        image.resize((500, 500)).save(tmp_path / "larger.png")
    Image.new("RGB", (250, 250)).save(tmp_path / "blank.png")
    outputs = [source, "larger.png", "blank.png", "absent.png"]
    lines = ["\ufeffSource;Target;Output", *(f"{source};{target};{each}" for each in outputs)]
    (tmp_path / "swaps.csv").write_text("\r\n".join(lines), encoding="utf-8")
    command = "swaps", tmp_path / "swaps.csv", "-o", tmp_path / "report", "--name", "=<b>"

    assert evaluate(*command) == 1
    assert "absent.png" in capsys.readouterr().err
    assert evaluate(*command, "--allow-missing") == 0
    whole, untouched, blank, absent = rows_of(tmp_path / "report/scores.csv")
    assert float(whole["cosine_to_source"]) == pytest.approx(1)
    assert float(whole["light_error"]) > 3 > 0.5 > float(untouched["light_error"])
    assert float(untouched["cosine_to_target"]) > 0.95
    assert (blank["cosine_to_source"], blank["failed"]) == ("0.0", "0")
    assert (float(absent["cosine_to_target"]), absent["failed"]) == (pytest.approx(1), "1")
    assert figures_in(tmp_path / "report")["=<b>"]["swaps"]["nearer_to_source"] == 25
    assert whole["method"] == "'=<b>"
    assert "<b>" not in (tmp_path / "report/index.html").read_text()
