"""The files that each release stored open whole. Keys and records are tested with anonymize."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from facegraft import (
    analyze,
    list_hairstyles,
    load_face,
    load_hairstyle,
    sample_paths,
    swap,
    try_on,
)
from facegraft.training.label_set import LabelSet
from tests.looks.pairs import embedding


@pytest.fixture
def released(shared):
    def find(pattern):
        paths = sorted(shared.glob(f"released/*/{pattern}"))
        assert paths
        return paths

    return find


def entries_of(path):
    """Read without facegraft."""
    readers = {"npy": np.load, "png": lambda file: np.array(Image.open(file)), "json": json.load}
    with zipfile.ZipFile(path) as archive:
        parts = {name: name.rpartition(".") for name in archive.namelist()}
        return {
            stem: readers[suffix](io.BytesIO(archive.read(name)))
            for name, (stem, _, suffix) in parts.items()
        }


def test_a_face_opens_whole(released):
    for path in released("*.face"):
        face, stored = load_face(path), entries_of(path)
        assert np.abs(face.vertices_mm - stored["vertices_mm"]).max() < 0.1
        assert np.array_equal(face.confidence, stored["confidence"])
        assert np.array_equal(face.side_albedo, stored["albedo/side"])
        for name, texture in (
            ("albedo", face.identity.texture),
            ("patches", face.expression.patches),
        ):
            assert np.array_equal(texture.pixels, stored[f"{name}/pixels"])
            assert np.allclose(texture.coords_px, stored[f"{name}/coords_px"])
            assert np.allclose(texture.light.shading, stored[f"{name}/shading"])
            assert np.allclose(texture.confidence.values, stored[f"{name}/clear"])
        units = dict(zip(face.model.expression_names, face.expression.coefficients, strict=True))
        units = {name: strength for name, strength in units.items() if strength}
        assert units == pytest.approx(stored["manifest"]["expression"])
        assert np.allclose(face.expression.gaze, stored["manifest"]["gaze"])


@pytest.mark.parametrize("expression", ["target", "source"])
def test_a_face_gives_one_person_to_any_target(released, shared, expression):
    targets = [analyze(shared / f"data/london/neutral_front/{n}.jpg") for n in ("004", "025")]
    for path in released("*.face"):
        first, second = (embedding(shared, swap(path, t, expression=expression)) for t in targets)
        assert first @ second > 0.5 > max(first @ embedding(shared, t.picture) for t in targets)


def test_a_hairstyle_opens_whole_and_takes_a_customer(released):
    for path in released("styles/*.hairstyle"):
        style, stored = load_hairstyle(path), entries_of(path)
        assert style.name == stored["manifest"]["name"]
        assert style.name in [each.name for each in list_hairstyles(path.parent)]
        views = zip(
            style.views, stored["manifest"]["views"], try_on(sample_paths()[0], style), strict=True
        )
        for number, (view, corners, result) in enumerate(views, 1):
            photo, face = stored[f"{number}/photo"], view.analysis
            assert np.array_equal(face.picture.pixels, photo)
            assert np.allclose(face.landmarks.points_px, stored[f"{number}/landmarks_px"])
            assert np.allclose(
                face.segmentation.probabilities, stored[f"{number}/parts"], atol=1e-3
            )
            for name, layer in ("skin", view.skin), ("hair", view.hair):
                assert np.array_equal(layer.alpha, stored[f"{number}/{name}"])
                assert list(layer.box[:2]) == corners[f"{name}_corner_px"]
            left, top, right, bottom = map(int, face.landmarks.bounds_px)
            assert np.abs(result.pixels.astype(int) - photo)[top:bottom, left:right].mean() > 5


def test_a_label_set_opens_whole(released):
    for folder in released("labels"):
        labels = LabelSet.open(folder)
        assert labels.names == sorted(path.stem for path in folder.glob("images/*"))
        for name in labels.names:
            assert np.array_equal(labels.picture(name), Image.open(folder / f"images/{name}.png"))
            assert np.array_equal(labels.mask(name), Image.open(folder / f"masks/{name}.png"))
            with np.load(folder / f"regions/{name}.npz") as stored:
                assert np.array_equal(labels.regions(name), stored["regions"])
                assert np.array_equal(labels.landmarks(name).points_px, stored["landmarks"])
