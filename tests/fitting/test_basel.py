import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
import trimesh

from facegraft import AUTO, BLANZ, analyze, load_face, sample_paths, swap
from facegraft.cli import invoke
from facegraft.errors import ModelError
from facegraft.fitting.basel import LANDMARKS, load_basel_model
from facegraft.fitting.basel_file import read_basel
from facegraft.fitting.landmark_solver import EXPRESSION_SPREAD
from facegraft.model.appearance import default_appearance, mean_albedo, texture_basis
from facegraft.model.morphable import default_model

SPREADS_MM = (3.0, 1.5)
LONGER_NOSE_MM = 6.0


def write_basel(path, *, year=2017, text=np.bytes_, landmarks=LANDMARKS):
    """A face-only mask on a mesh of its own, with a long nose, in Basel's frame and layout."""
    ours = default_model()
    nose = np.exp(-((ours.mean_mm - ours.mean_landmarks_mm[4]) ** 2).sum(axis=1) / 20**2)
    mean = ours.mean_mm - LONGER_NOSE_MM * nose[:, None] * [0, 0, 1]
    jaw = ours.expression_basis[ours.expression_names == "jawOpen"][0]
    kept = ours.triangles[(ours.region("face")[ours.triangles] > 0.2).all(axis=1)]
    both, cells = trimesh.remesh.subdivide(np.hstack([mean, jaw]), kept)
    used, cells = np.unique(cells, return_inverse=True)
    flip = np.array([1, -1, -1])
    points, jaw = both[used, :3] * flip + [0, 33, 95], both[used, 3:] * flip
    marks = ours.at_landmarks(mean) * flip + [0, 33, 95]
    x = points[:, :1] / 70
    fields = {
        "shape": (points, [SPREADS_MM[0] * x * [1, 0, 0], SPREADS_MM[1] * x**2 * [0, 0, 1]]),
        "expression": (0 * points, [0.2 * jaw]),
        "color": (0 * points + [0.7, 0.55, 0.55], [0.05 * x * [1, 1, 1], 0.02 + 0 * points]),
    }
    with h5py.File(path, "w") as file:
        for name, (centre, components) in fields.items():
            columns = np.reshape(components, (len(components), -1)).T
            lengths = np.linalg.norm(columns, axis=0)
            file[f"{name}/model/mean"] = centre.ravel().astype("f4")
            file[f"{name}/model/pcaBasis"] = (columns / lengths).astype("f4")
            file[f"{name}/model/pcaVariance"] = (lengths**2).astype("f4")
            file[f"{name}/representer/points"] = points.T.astype("f4")
            file[f"{name}/representer/cells"] = cells.reshape(-1, 3).T.astype("u4")
        named = [{"id": name, "coordinates": marks[at].tolist()} for name, at in landmarks.items()]
        if year == 2017:
            lines = ["{} 1 {} {} {}\n".format(mark["id"], *mark["coordinates"]) for mark in named]
            file["metadata/landmarks/text"] = text("".join(lines))
        else:
            file["metadata/landmarks/json"] = text(json.dumps(named))
    return path


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_basel(tmp_path_factory.mktemp("basel") / "model2017.h5")


def test_our_mesh_takes_their_shape(path):
    ours, theirs = default_model(), load_basel_model(path)
    moved_mm = theirs.mean_landmarks_mm - ours.mean_landmarks_mm
    assert moved_mm[10, 2] - moved_mm[4, 2] == pytest.approx(LONGER_NOSE_MM, abs=1.5)
    assert np.abs(moved_mm[[33, 263, 61, 291, 152]]).max() < 2.5
    # The ears lie beyond their mask, and stay ears.
    assert np.abs(theirs.mean_mm - ours.mean_mm)[ours.region("ears") > 0.5].max() < 4


def test_components_are_in_standard_deviations_and_in_our_frame(path):
    model = load_basel_model(path)
    inner = model.region("face") > 0.9
    x = model.mean_mm[inner, 0] / 70
    wider, deeper = model.shape_basis[:, inner]
    assert np.abs(wider[:, 0] - SPREADS_MM[0] * x).mean() < 0.15
    assert np.abs(deeper[:, 2] + SPREADS_MM[1] * x**2).mean() < 0.1


def test_their_expression_parts_the_lips_and_goes_either_way(path):
    ours, model = default_model(), load_basel_model(path)
    units = dict(zip(model.expression_names, model.expression_basis, strict=True))
    jaw = ours.expression_basis[ours.expression_names == "jawOpen"][0] * 0.2 / EXPRESSION_SPREAD
    opening, wanted = (np.diff(ours.at_landmarks(u)[[13, 14], 1]) for u in (units["basel1+"], jaw))
    assert opening == pytest.approx(wanted, rel=0.25)
    assert np.array_equal(units["basel1-"], -units["basel1+"])
    assert "eyeBlinkLeft" in units


def test_their_colours_become_the_texture_model(path):
    model = load_basel_model(path)
    side = len(mean_albedo(model))
    u, v = (model.at_landmarks(model.uv)[[50, 105]] * side).astype(int).T
    # Their mean is of one colour, so the brow that ours has is gone.
    theirs, ours = (
        np.ptp(each[v, u, 1]) for each in (mean_albedo(model), default_appearance().albedo)
    )
    assert theirs < ours / 3
    sideways = texture_basis(model)[0]
    assert sideways[64, 32].mean() < -0.02 < 0.02 < sideways[64, 96].mean()


@pytest.mark.parametrize("preset", [AUTO, BLANZ])
def test_a_swap_runs_on_it(path, preset):
    method = replace(preset, model=path)
    source, target = sample_paths()
    assert analyze(source, method=method).geometry.shape.shape == (2,)
    host = analyze(target)
    again = analyze(swap(source, target, method=method))
    assert np.abs(again.landmarks.points_px - host.landmarks.points_px)[:, :2].mean() < 10
    assert not np.array_equal(again.picture.pixels, swap(source, target, method=preset).pixels)


def test_a_face_made_on_one_model_serves_another(path, tmp_path):
    source, target = sample_paths()
    file = tmp_path / "a.face"
    assert invoke(["reconstruct", str(source), "-o", str(file), "--model", str(path)]) == 0
    theirs, ours = load_face(file, model=load_basel_model(path)), load_face(file)
    assert np.abs(theirs.vertices_mm - ours.vertices_mm)[ours.model.region("face") > 0.9].mean() < 1
    assert np.abs(swap(theirs, target).pixels.astype(int) - swap(ours, target).pixels).mean() < 0.3


@pytest.mark.parametrize("year", [2017, 2019])
@pytest.mark.parametrize(
    "text", [str, lambda text: np.array([text.encode()])], ids=["str", "array"]
)
def test_landmarks_are_the_same_in_each_layout(path, tmp_path, year, text):
    other = write_basel(tmp_path / "model.h5", year=year, text=text)
    found, wanted = (read_basel(each, 1, 1, 1).landmarks for each in (other, path))
    assert found == wanted
    assert len(found) > 10


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "text.h5").write_text("no")
    h5py.File(tmp_path / "empty.h5", "w").close()
    write_basel(tmp_path / "bare.h5", landmarks={})
    for name in ("text.h5", "empty.h5", "bare.h5", "missing.h5"):
        with pytest.raises(ModelError, match=name):
            load_basel_model(tmp_path / name)
