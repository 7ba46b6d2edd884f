import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from facegraft import AUTO, load_face, render_head, sample_paths, save_face, swap
from facegraft.errors import InputError, OutputError
from facegraft.media.xmp import Provenance
from facegraft.storage import archive
from facegraft.storage.face_file import encode_face


def edited(data, **changes):
    """The file with entries replaced; `manifest` is merged into its own."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            content, change = old.read(name), changes.get(name.rpartition(".")[0])
            if isinstance(change, dict):
                content = json.dumps(json.loads(content) | change)
            elif change is not None:
                np.save(buffer := io.BytesIO(), change)
                content = buffer.getvalue()
            new.writestr(name, content)
    return result.getvalue()


def difference(first, second):
    return np.abs(first.pixels.astype(int) - second.pixels)


@pytest.mark.parametrize("expression", ["target", "source"])
def test_a_stored_face_swaps_as_it_did_before(face, expression):
    method, target = replace(AUTO, expression=expression), sample_paths()[1]
    before, after = (swap(f, target, method=method) for f in (face, load_face(encode_face(face))))
    assert np.percentile(difference(before, after), 99.9) <= 3


def test_it_holds_labelled_pictures_and_plain_arrays(face):
    with zipfile.ZipFile(io.BytesIO(encode_face(face))) as file:
        assert json.loads(file.read("manifest.json"))["version"] == 1
        for name in set(file.namelist()) - {"manifest.json"}:
            if name.endswith(".png"):
                assert Provenance.COMPOSITE.value.encode() in file.read(name)
            else:
                assert np.load(io.BytesIO(file.read(name))).dtype.kind in "fi"


def test_only_the_eyes_and_mouth_of_the_photo_are_kept(face):
    kept = load_face(encode_face(face)).expression.patches.pixels.any(axis=2)
    assert 0.02 < kept.mean() < 0.25


def test_it_opens_whole_on_a_model_with_other_components(face):
    poorer = replace(face.model, shape_basis=np.ascontiguousarray(-2 * face.model.shape_basis[:5]))
    moved = load_face(encode_face(face), model=poorer)
    inner = face.model.region("face") > 0.9
    coefficients_alone = poorer.vertices(moved.identity.shape)
    whole, part = (
        np.abs(v - face.vertices_mm)[inner].mean() for v in (moved.vertices_mm, coefficients_alone)
    )
    assert whole < min(0.25, part / 2)


def test_it_opens_on_a_model_with_another_mesh_and_layout(face):
    model, texture = face.model, face.identity.texture
    light = texture.light
    columns = [face.vertices_mm, texture.coords_px, light.shading, light.pigment, texture.facing]
    finer, triangles = trimesh.remesh.subdivide(np.column_stack(columns), model.triangles)
    parts = np.split(finer, [3, 5, 8, 9], axis=1)
    bare = replace(face, expression=replace(face.expression, patches=None))
    changes = {"vertices_mm": parts[0], "triangles": triangles, "albedo/coords_px": parts[1]}
    changes |= {"albedo/shading": parts[2], "albedo/pigment": parts[3][:, 0]}
    data = edited(encode_face(bare), **changes, **{"albedo/facing": parts[4][:, 0]})
    moved = load_face(data, model=replace(model, uv=1 - model.uv))
    assert difference(render_head(moved, size_px=128), render_head(face, size_px=128)).mean() < 1.5


def test_a_sampled_face_stays_labelled_as_one(face):
    sampled = replace(face, identity=replace(face.identity, synthetic=True))
    result = swap(load_face(encode_face(sampled)), sample_paths()[1])
    assert result.provenance is Provenance.COMPOSITE_SYNTHETIC


def test_a_newer_file_asks_for_an_upgrade(face):
    with pytest.raises(InputError, match=r"me\.face: is in version 2.*upgrade"):
        load_face(edited(encode_face(face), manifest={"version": 2}), name="me.face")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:5000] + bytes(100) + data[5100:],
        lambda data: sample_paths()[0].read_bytes(),
        lambda data: edited(data, manifest={"format": "facegraft hairstyle"}),
        lambda data: edited(data, manifest={"gaze": "left"}),
        lambda data: edited(data, manifest={"albedo": {}}),
        lambda data: edited(data, triangles=np.array([[0, 1, 99999]])),
        lambda data: edited(data, landmarks_mm=np.full((468, 3), np.nan)),
        lambda data: edited(data, vertices_mm=np.zeros((4, 2))),
        lambda data: edited(data, vertices_mm=np.array([{"needs": "pickle"}])),
    ],
)
def test_damage_is_told_in_one_line(face, damage):
    with pytest.raises(InputError, match=r"^me\.face: is damaged[^\n]*reconstruct`$"):
        load_face(damage(encode_face(face)), name="me.face")


def test_the_size_limit_counts_what_a_file_unpacks_to(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("vertices_mm.npy", bytes(2**21))
    with pytest.raises(InputError, match="more than 1 MB"):
        load_face(data.getvalue())


def test_only_an_earlier_face_is_replaced_and_never_an_input(face, tmp_path):
    path = tmp_path / "me.face"
    path.write_text("notes")
    with pytest.raises(OutputError, match="--force"):
        save_face(face, path)
    save_face(face, path, force=True)
    save_face(face, path)
    with pytest.raises(OutputError, match="is an input"):
        save_face(load_face(path), path, force=True)
