"""Surfaces as one mesh with morph targets, in glTF 2.0's binary form."""

import json
import struct
from collections.abc import Sequence
from typing import Any

from facegraft.arrays import Floats, Indices
from facegraft.media.picture import Provenance
from facegraft.storage.meshes.surface import MARK, Surface

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def encode_gltf(
    surfaces: Sequence[Surface], unit_names: Sequence[str], provenance: Provenance
) -> bytes:
    buffer = _Buffer()
    mesh = {
        "name": "face",
        "primitives": [
            _primitive(surface, buffer) | {"material": index}
            for index, surface in enumerate(surfaces)
        ],
        "weights": [0] * len(unit_names),
        # glTF has no field for the names, and notes that most programs look for them here.
        "extras": {"targetNames": list(unit_names)},
    }
    document = {
        "asset": {
            "version": "2.0",
            "generator": MARK,
            "extras": {"DigitalSourceType": provenance.value},
        },
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "face"}],
        "meshes": [mesh],
        "materials": [_material(surface, index) for index, surface in enumerate(surfaces)],
        "textures": [{"source": index} for index in range(len(surfaces))],
        "images": [
            {
                "name": each.name,
                "mimeType": "image/png",
                "bufferView": buffer.view(each.png(provenance)),
            }
            for each in surfaces
        ],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document).encode()
    chunks = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(buffer.data)}
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks.items())
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


class _Buffer:
    """The binary chunk. An array that recurs, as zeros do among morph targets, is stored once."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []
        self._known: dict[tuple[str, bytes], int] = {}

    def view(self, data: bytes, **keys: int) -> int:
        self.views.append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **keys}
        )
        self.data += data + bytes(-len(data) % 4)
        return len(self.views) - 1

    def accessor(self, values: Floats | Indices) -> int:
        """Of (n, k) vectors, or of (n,) indices."""
        if values.ndim == 1:
            array, kind, number, target = (
                values.astype("<u4"),
                "SCALAR",
                _UNSIGNED_INT,
                _INDEX_BUFFER,
            )
        else:
            array, kind = values.astype("<f4"), f"VEC{values.shape[1]}"
            number, target = _FLOAT, _VERTEX_BUFFER
        index = self._known.setdefault((kind, array.tobytes()), len(self.accessors))
        if index == len(self.accessors):
            rows = array.reshape(len(array), -1)
            self.accessors.append(
                {
                    "bufferView": self.view(array.tobytes(), target=target),
                    "count": len(array),
                    "type": kind,
                    "componentType": number,
                    "min": rows.min(axis=0).tolist(),
                    "max": rows.max(axis=0).tolist(),
                }
            )
        return index


def _primitive(surface: Surface, buffer: _Buffer) -> dict[str, Any]:
    def named(positions: Floats, normals: Floats) -> dict[str, int]:
        return {"POSITION": buffer.accessor(positions), "NORMAL": buffer.accessor(normals)}

    positions, normals = surface.for_viewers()
    moved = map(surface.for_viewers, surface.units_mm)
    return {
        "attributes": named(positions, normals) | {"TEXCOORD_0": buffer.accessor(surface.uv)},
        "indices": buffer.accessor(surface.triangles.ravel()),
        "targets": [named(places - positions, turned - normals) for places, turned in moved],
    }


def _material(surface: Surface, texture: int) -> dict[str, Any]:
    finish = {
        "baseColorTexture": {"index": texture},
        "metallicFactor": 0,
        "roughnessFactor": surface.roughness,
    }
    return {"name": surface.name, "pbrMetallicRoughness": finish, "doubleSided": True}
