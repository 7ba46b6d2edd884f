"""Spectacles and microphones of random make, and the user's own meshes.

All are in the model's frame: mm, x to the picture's right, y down, z away from the camera, with
the origin between the eyes.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Indices
from facegraft.errors import InputError, MissingExtraError

_SIDES = 5
_MIRROR = np.array([-1, 1, 1])
_MODEL_FROM_FILE = np.array([1, -1, -1])
"""Modelling programs put y up and z toward the viewer."""
SIZE_RANGE_MM, MAX_TRIANGLES = (10, 1000), 200_000


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices_mm: Floats
    triangles: Indices


def join(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices_mm) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices_mm for mesh in meshes]),
        np.concatenate([mesh.triangles + n for mesh, n in zip(meshes, starts, strict=True)]),
    )


def load_mesh(path: Path) -> Mesh:
    """Any format that trimesh reads, in mm, with y up, as it sits on a head that looks along +z."""
    try:
        import trimesh
    except ImportError as error:
        raise MissingExtraError("Reading a mesh", "train") from error
    try:
        loaded = trimesh.load_mesh(path)
    except Exception as error:  # trimesh's parsers raise errors of many kinds.
        raise InputError(f"{path}: cannot be read as a mesh; export it as OBJ or PLY") from error
    if not 0 < len(loaded.faces) <= MAX_TRIANGLES:
        raise InputError(f"{path}: has {len(loaded.faces)} triangles; give 1 to {MAX_TRIANGLES}")
    size = float(loaded.extents.max())
    if not SIZE_RANGE_MM[0] <= size <= SIZE_RANGE_MM[1]:
        raise InputError(f"{path}: is {size:.3g} units long; export it in millimetres")
    return Mesh(np.asarray(loaded.vertices * _MODEL_FROM_FILE), np.asarray(loaded.faces))


def random_spectacles(rng: Generator, landmarks_mm: Floats, *, large: bool) -> tuple[Mesh, Mesh]:
    """The frame and the lenses, made to fit the head with these (468, 3) landmarks."""
    eye_x, eye_y, _ = np.abs(landmarks_mm[[33, 133, 362, 263], 0]).mean(), *landmarks_mm[33, 1:]
    half_width = eye_x * rng.uniform(0.74, 0.92) * (1.08 if large else 1)
    half_height = half_width * rng.uniform(0.62 if large else 0.48, 0.95)
    angles = np.linspace(0, 2 * np.pi, 29)
    x, y = (
        np.sign(w) * np.abs(w) ** rng.uniform(0.45, 1) for w in (np.cos(angles), np.sin(angles))
    )
    # A lens narrows below to clear the nose, and its outer corner rises or droops.
    x, y = (
        x * (1 - rng.uniform(0, 0.16) * y) + rng.uniform(0, 0.1) * y,
        np.maximum(y + rng.normal(0, 0.09) * x, -rng.uniform(0.7, 1.1)),
    )
    x = x * half_width + half_width + rng.uniform(5.5, 9.5)
    y = y * half_height + eye_y + rng.uniform(-1, 4) + 0.15 * half_height
    front_z = landmarks_mm[6, 2] - rng.uniform(3, 8)
    z = front_z + rng.uniform(0.0005, 0.003) * x**2 + rng.uniform(0, 0.15) * (y - eye_y)
    rim = np.column_stack([x, y, z])

    is_wire = rng.random() < 0.62
    radius = rng.uniform(0.45, 0.9) if is_wire else rng.uniform(1.1, 3.2)
    radii = np.full(len(rim), radius)
    style = rng.random()
    if style < 0.25:
        radii[np.sin(angles) > -0.2] = rng.uniform(0.2, 0.45)
    elif style < 0.35 and is_wire:
        radii[:] = 0.25
    hinge, inner = rim[-3], rim[16]
    ear = np.array([abs(landmarks_mm[356, 0]) + 4, landmarks_mm[356, 1], landmarks_mm[356, 2] + 14])
    corner = np.array([max(hinge[0] + 4, ear[0] - 8), hinge[1], hinge[2] + 4])
    arch = np.array([0, inner[1] - rng.uniform(0, 4), front_z - 1])
    half = [
        _tube(rim, radii),
        _tube(np.array([hinge, corner, (corner + ear) / 2 + (3, 0, 0), ear]), radius * 1.2),
        _tube(np.array([inner, (inner + arch) / 2 - (0, 1, 0), arch]), radius * 1.1),
    ]
    if is_wire:
        pad = rim[13] + np.array([[-2, -4, 5], [-1, 0, 5], [0, 4, 5]])
        half.append(_tube(pad, rng.uniform(0.5, 2)))
    if is_wire and rng.random() < 0.3:
        half.append(_tube(np.array([rim[19], rim[19] * (0, 1, 1)]), radius))
    fan = np.column_stack([np.arange(28), np.arange(1, 29), np.full(28, 29)])
    return _with_twin(join(half)), _with_twin(Mesh(np.vstack([rim, rim.mean(axis=0)]), fan))


def random_microphone(rng: Generator, landmarks_mm: Floats) -> Mesh:
    """A ball or a foam sleeve on a handle, held before the mouth."""
    head = landmarks_mm[17] + rng.normal((0, 15, -55), (28, 18, 10))
    away = rng.normal((0, 1, -0.4), (0.7, 0.2, 0.2))
    radius, length = rng.uniform(9, 30), rng.uniform(1, 1.7)
    angles = np.linspace(0.05, 2.6, 9)
    along = np.append(-np.cos(angles) * radius * length, [2 * radius, 220])
    radii = np.append(np.sin(angles) ** 0.8, [0.55, rng.uniform(0.2, 0.5)]) * radius
    return _tube(head + along[:, None] * away / np.linalg.norm(away), radii, sides=14)


def _tube(spine_mm: Floats, radii_mm: Floats | float, sides: int = _SIDES) -> Mesh:
    ahead = np.gradient(spine_mm, axis=0)
    across = np.cross(ahead, (0.1, 0.2, 1))
    axes = np.stack([across, np.cross(ahead, across)], axis=1)
    axes *= np.reshape(radii_mm, (-1, 1, 1)) / (np.linalg.norm(axes, axis=2, keepdims=True) + 1e-9)
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = spine_mm[:, None] + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
    here = np.arange((len(spine_mm) - 1) * sides)
    beside = here - here % sides + (here + 1) % sides
    corners = [here, beside, here + sides, beside, beside + sides, here + sides]
    return Mesh(rings.reshape(-1, 3), np.column_stack(corners).reshape(-1, 3))


def _with_twin(mesh: Mesh) -> Mesh:
    return join([mesh, Mesh(mesh.vertices_mm * _MIRROR, mesh.triangles[:, ::-1])])
