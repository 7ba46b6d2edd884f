"""A face as a textured mesh for other programs: glTF's binary form, or Wavefront OBJ.

Both are written here because mesh libraries encode the texture again, which drops its label.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from facegraft.media.files import PathLike, check_replaceable, write_whole
from facegraft.media.writing import check_output
from facegraft.model.reconstruction import Face
from facegraft.storage.meshes.gltf import encode_gltf
from facegraft.storage.meshes.head import movable_head, still_head
from facegraft.storage.meshes.surface import MARK

MESH_SUFFIXES = (".glb", ".obj")


def save_mesh(face: Face, path: PathLike, *, force: bool = False) -> None:
    """The head at rest, in metres. An `.obj` gets an `.mtl` and a `.png` beside it."""
    path = Path(path)
    check_mesh_output(path, face.inputs, force)
    files = {path: encode_glb(face)} if path.suffix.lower() == ".glb" else _obj_files(face, path)
    for name, data in files.items():
        write_whole(name, data)


def check_mesh_output(path: Path, inputs: Iterable[PathLike], force: bool) -> None:
    inputs = list(inputs)
    check_replaceable(path, inputs, force=force, is_ours=_has_mark)
    if path.suffix.lower() == ".obj":
        material, texture = _companions(path)
        check_replaceable(material, inputs, force=force, is_ours=_has_mark)
        check_output(texture, inputs, force)


def encode_glb(face: Face) -> bytes:
    return encode_gltf(movable_head(face), face.model.expression_names.tolist(), face.provenance)


def _obj_files(face: Face, path: Path) -> dict[Path, bytes]:
    material, texture = _companions(path)
    head = still_head(face)
    positions, normals = head.for_viewers()
    header = f"# {MARK}\n# DigitalSourceType {face.provenance.value}"
    lines = [header, f"mtllib {material.name}", "usemtl skin"]
    lines += (f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in positions.tolist())
    lines += (f"vn {x:.4f} {y:.4f} {z:.4f}" for x, y, z in normals.tolist())
    lines += (f"vt {u:.6f} {1 - v:.6f}" for u, v in head.uv.tolist())
    for corners in (head.triangles + 1).tolist():
        lines.append("f " + " ".join(f"{index}/{index}/{index}" for index in corners))
    return {
        texture: head.png(face.provenance),
        material: f"{header}\nnewmtl skin\nKd 1 1 1\nKs 0 0 0\nmap_Kd {texture.name}\n".encode(),
        path: "\n".join([*lines, ""]).encode(),
    }


def _companions(path: Path) -> tuple[Path, Path]:
    """OBJ cannot quote a name, so theirs keep to what every reader takes as one word."""
    stem = re.sub(r"[^\w.]", "_", path.stem)
    return path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}_albedo.png")


def _has_mark(path: PathLike) -> bool:
    with Path(path).open("rb") as file:
        return MARK.encode() in file.read(128)
