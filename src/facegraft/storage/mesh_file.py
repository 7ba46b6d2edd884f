"""A face as a textured mesh for other programs: glTF's binary form, or Wavefront OBJ.

Both are written here because mesh libraries encode the texture again, which drops its label.
"""

import json
import re
import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats
from facegraft.media.files import PathLike, check_replaceable, write_whole
from facegraft.media.picture import Picture
from facegraft.media.writing import check_output, encode_picture
from facegraft.model.reconstruction import Face
from facegraft.rendering.surface import vertex_normals

MESH_SUFFIXES = (".glb", ".obj")
MARK = "Reconstructed by facegraft"
# Both formats have y up and z toward the viewer.
_TO_VIEWER = np.array([1, -1, -1], np.float32)
_FLOAT, _UNSIGNED_INT = 5126, 5125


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
    positions, normals, uv = _attributes(face)
    arrays = [positions, normals, uv, face.model.triangles.astype("<u4").ravel()]
    chunks = [*(array.tobytes() for array in arrays), _texture_png(face)]
    starts = np.cumsum([0, *map(len, chunks)]).tolist()
    kinds = [("VEC3", _FLOAT), ("VEC3", _FLOAT), ("VEC2", _FLOAT), ("SCALAR", _UNSIGNED_INT)]
    accessors = [
        {"bufferView": index, "count": len(arrays[index]), "type": kind, "componentType": number}
        for index, (kind, number) in enumerate(kinds)
    ]
    accessors[0] |= {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
    attributes = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}
    skin = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.7}
    document = {
        "asset": {
            "version": "2.0",
            "generator": MARK,
            "extras": {"DigitalSourceType": face.provenance.value},
        },
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "face"}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": skin, "doubleSided": True}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": len(arrays), "mimeType": "image/png"}],
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": len(chunk)}
            for start, chunk in zip(starts, chunks, strict=False)
        ],
        "buffers": [{"byteLength": starts[-1]}],
    }
    body = _chunk(b"JSON", json.dumps(document).encode(), b" ")
    body += _chunk(b"BIN\0", b"".join(chunks), b"\0")
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def _chunk(kind: bytes, data: bytes, padding: bytes) -> bytes:
    data += padding * (-len(data) % 4)
    return struct.pack("<I4s", len(data), kind) + data


def _obj_files(face: Face, path: Path) -> dict[Path, bytes]:
    material, texture = _companions(path)
    positions, normals, uv = _attributes(face)
    header = f"# {MARK}\n# DigitalSourceType {face.provenance.value}"
    lines = [header, f"mtllib {material.name}", "usemtl skin"]
    lines += (f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in positions.tolist())
    lines += (f"vn {x:.4f} {y:.4f} {z:.4f}" for x, y, z in normals.tolist())
    lines += (f"vt {u:.6f} {1 - v:.6f}" for u, v in uv.tolist())
    for corners in (face.model.triangles + 1).tolist():
        lines.append("f " + " ".join(f"{index}/{index}/{index}" for index in corners))
    return {
        texture: _texture_png(face),
        material: f"{header}\nnewmtl skin\nKd 1 1 1\nKs 0 0 0\nmap_Kd {texture.name}\n".encode(),
        path: "\n".join([*lines, ""]).encode(),
    }


def _companions(path: Path) -> tuple[Path, Path]:
    """OBJ cannot quote a name, so theirs keep to what every reader takes as one word."""
    stem = re.sub(r"[^\w.]", "_", path.stem)
    return path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}_albedo.png")


def _attributes(face: Face) -> tuple[Floats, Floats, Floats]:
    texture, positions = face.identity.texture, face.vertices_mm * _TO_VIEWER
    normals = vertex_normals(positions, face.model.triangles)
    uv = (texture.coords_px + 0.5) / texture.pixels.shape[1::-1]
    return (positions / 1000).astype("<f4"), normals.astype("<f4"), uv.astype("<f4")


def _texture_png(face: Face) -> bytes:
    return encode_picture(Picture(face.identity.texture.pixels, provenance=face.provenance), ".png")


def _has_mark(path: PathLike) -> bool:
    with Path(path).open("rb") as file:
        return MARK.encode() in file.read(128)
