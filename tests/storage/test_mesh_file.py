import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh

from facegraft import save_mesh
from facegraft.errors import OutputError
from facegraft.media.xmp import Provenance
from facegraft.rendering.rasteriser import rasterise


def parts_of(path):
    """The largest first."""
    parts = trimesh.load_scene(path, process=False).geometry.values()
    return sorted(parts, key=lambda part: -len(part.faces))


@pytest.fixture(scope="module")
def glb(face, tmp_path_factory):
    path = tmp_path_factory.mktemp("mesh") / "head.glb"
    save_mesh(face, path)
    return path


@pytest.fixture(scope="module")
def posed(glb):
    """`posed("skin", jawOpen=1)` is that part's mesh in mm, read as the specification says."""
    data = glb.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    document = json.loads(data[20:end])
    (mesh,) = document["meshes"]

    def triples(index, kind="<f4"):
        view = document["bufferViews"][document["accessors"][index]["bufferView"]]
        flat = np.frombuffer(data, kind, view["byteLength"] // 4, end + 8 + view["byteOffset"])
        return flat.reshape(-1, 3)

    def pose(name, **weights):
        (part,) = (
            p for p in mesh["primitives"] if document["materials"][p["material"]]["name"] == name
        )
        targets = dict(zip(mesh["extras"]["targetNames"], part["targets"], strict=True))
        assert len(targets) == 52
        moves = sum(weight * triples(targets[unit]["POSITION"]) for unit, weight in weights.items())
        vertices = triples(part["attributes"]["POSITION"]) + moves
        return trimesh.Trimesh(1000 * vertices, triples(part["indices"], "<u4"), process=False)

    return pose


def showing_mm2(posed, name, **weights):
    """How many square mm of a part show from the front, on the picture's left and right."""
    depths = {}
    for each in "skin", "mouth", "eyeballs":
        part = posed(each, **weights)
        points = (part.vertices * [1, -1, -1] + [100, 100, 500]).astype(np.float32)
        seen = rasterise(points, part.faces.astype(np.int32), (240, 200))
        depths[each] = np.where(seen.covered, seen.depth, np.inf)
    shows = depths.pop(name) < np.minimum(*depths.values())
    return shows[:, :100].sum(), shows[:, 100:].sum()


@pytest.mark.parametrize("name", ["my face.glb", "my face.obj"])
def test_another_reader_finds_an_upright_textured_head(face, tmp_path, name):
    save_mesh(face, tmp_path / name)
    mesh = parts_of(tmp_path / name)[0]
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


def test_khronos_validator_finds_no_fault(glb, tool):
    script = (
        "require('gltf-validator').validateBytes(new Uint8Array(fs.readFileSync(0)))"
        ".then(report => console.log(JSON.stringify(report)))"
    )
    tools = Path(__file__).parents[2] / "build" / "node"
    if not (tools / "node_modules" / "gltf-validator").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `make gltf-validator`")
    command = [tool("node"), "-e", script]
    report = json.loads(subprocess.check_output(command, input=glb.read_bytes(), cwd=tools))
    assert report["info"]["hasMorphTargets"]
    assert [each for each in report["issues"]["messages"] if each["severity"] < 2] == []


def test_the_border_is_one_smooth_line_and_the_skin_has_no_other_hole(posed):
    head = trimesh.util.concatenate(posed("skin"), posed("mouth"))
    head.merge_vertices()
    assert head.is_winding_consistent
    (loop,) = head.outline().discrete
    steps = trimesh.unitize(np.diff(loop, axis=0))
    assert np.degrees(np.arccos((steps * np.roll(steps, 1, axis=0)).sum(axis=1))).max() < 40


def test_the_eyeballs_are_two_closed_spheres_with_a_dark_pupil(glb):
    balls = parts_of(glb)[1]
    assert balls.is_volume
    assert balls.volume == pytest.approx(2 * 4 / 3 * np.pi * 0.013**3, rel=0.4)
    brightness = balls.visual.to_color().vertex_colors[:, :3].mean(axis=1)
    assert brightness[balls.vertices[:, 2].argmax()] < 30 < 100 < np.median(brightness)


def test_a_blink_shuts_its_own_eye_and_the_jaw_opens_the_mouth(posed):
    opened = showing_mm2(posed, "eyeballs")
    assert all(90 < area < 260 for area in opened)
    assert showing_mm2(posed, "eyeballs", eyeBlinkLeft=1) == pytest.approx((opened[0], 0), abs=3)
    assert (
        sum(showing_mm2(posed, "mouth", jawOpen=1)) > 600 > 100 > sum(showing_mm2(posed, "mouth"))
    )


@pytest.mark.parametrize(
    ("unit", "side", "way"),
    [
        ("InLeft", 1, (-1, 0)),
        ("InRight", -1, (1, 0)),
        ("OutLeft", 1, (1, 0)),
        ("UpRight", -1, (0, 1)),
    ],
)
def test_a_look_turns_one_pupil_that_way(posed, unit, side, way):
    rest, turned = (posed("eyeballs", **{f"eyeLook{unit}": weight}).vertices for weight in (0, 1))
    is_its = rest[:, 0] * side > 0
    pupil = np.where(is_its, rest[:, 2], -np.inf).argmax()
    assert (turned - rest)[pupil, :2] == pytest.approx(5 * np.array(way), abs=1.2)
    assert np.array_equal(turned[~is_its], rest[~is_its])
