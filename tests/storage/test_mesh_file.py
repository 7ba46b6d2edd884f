import numpy as np
import pytest
import trimesh

from facegraft import save_mesh
from facegraft.errors import OutputError
from facegraft.media.xmp import Provenance


@pytest.mark.parametrize("name", ["my face.glb", "my face.obj"])
def test_another_reader_finds_an_upright_textured_head(face, tmp_path, name):
    save_mesh(face, tmp_path / name)
    (mesh,) = trimesh.load_scene(tmp_path / name, process=False).geometry.values()
    assert len(mesh.faces) == len(face.model.triangles)
    assert 0.14 < mesh.extents[0] < 0.22
    nose = mesh.vertices[:, 2].argmax()
    assert mesh.vertices[nose, 1] < 0
    assert mesh.face_normals[mesh.vertex_faces[nose, 0], 2] > 0.5

    material = mesh.visual.material
    image = material.baseColorTexture if name.endswith("glb") else material.image
    assert Provenance.COMPOSITE.value in str(image.info)
    assert np.array_equal(image, face.identity.texture.pixels)
    # trimesh counts v from the bottom, in both formats.
    u, v = mesh.visual.uv[nose]
    assert np.allclose([u, 1 - v], face.model.uv[face.vertices_mm[:, 2].argmin()], atol=1e-4)


def test_nothing_is_written_if_a_companion_is_somebody_elses(face, tmp_path):
    (tmp_path / "head.mtl").write_text("newmtl mine")
    with pytest.raises(OutputError, match=r"head\.mtl"):
        save_mesh(face, tmp_path / "head.obj")
    assert [path.name for path in tmp_path.iterdir()] == ["head.mtl"]


@pytest.mark.parametrize("name", ["head.glb", "head.obj"])
def test_an_earlier_mesh_is_replaced(face, tmp_path, name):
    save_mesh(face, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:1000])
    save_mesh(face, tmp_path / name)
    assert (tmp_path / name).stat().st_size > 100_000
