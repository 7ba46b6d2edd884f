"""The `.face` format. It holds a mesh, and no coefficient of shape, so it outlives the model."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.fitting.registration import Sites, nearest_sites
from facegraft.media.files import PathLike, check_replaceable, write_whole
from facegraft.media.metadata import Metadata
from facegraft.media.opening import read_open_file
from facegraft.media.picture import Picture, Provenance
from facegraft.media.reading import load_picture
from facegraft.model.face import Expression, Identity, Texture
from facegraft.model.landmarks import SURFACE_POINT_COUNT
from facegraft.model.light import Light
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel, default_model
from facegraft.model.person import shape_regressor
from facegraft.model.reconstruction import Face
from facegraft.storage.archive import Archive, Format, holds, number, pack, unpack

FACE = Format("facegraft face", 1, "make it again with `facegraft reconstruct`")
MAX_TRIANGLES = 500_000
MAX_TEXTURE_MM = 2000
# How far a stored point may stray before the prior on shape is overruled.
LANDMARK_SCATTER_MM, VERTEX_SCATTER_MM = 2.0, 0.5
PATCH_MARGIN_MM = 3.0


def save_face(face: Face, path: PathLike, *, force: bool = False) -> None:
    check_face_output(path, face.inputs, force)
    write_whole(path, encode_face(face))


def check_face_output(path: PathLike, inputs: Iterable[PathLike], force: bool) -> None:
    check_replaceable(path, inputs, force=force, is_ours=partial(holds, FACE))


def load_face(
    file: PathLike | bytes | BinaryIO, *, model: MorphableModel | None = None, name: str = ""
) -> Face:
    """The face in a file or in its bytes, on `model`, whichever model it was made with."""
    model = model or default_model()
    if not isinstance(file, str | bytes | os.PathLike):
        file = read_open_file(file).getvalue()
    with unpack(FACE, file, name) as archive:
        face = _read_face(archive, model)
    return face if isinstance(file, bytes) else replace(face, inputs=(Path(file).absolute(),))


def encode_face(face: Face) -> bytes:
    model, identity, expression = face.model, face.identity, face.expression
    rest_mm = landmarks_of(model, identity.shape)
    moves_mm = landmarks_of(model, identity.shape, expression.coefficients) - rest_mm
    entries: dict[str, Floats | Picture] = {
        "vertices_mm": face.vertices_mm,
        "triangles": model.triangles.astype(np.int32),
        "landmarks_mm": rest_mm + _or_zero(identity.residual_mm),
        "person_mm": shape_regressor().landmarks_mm(identity.traits),
        "expression_mm": moves_mm + _or_zero(expression.residual_mm),
        "confidence": load_picture(face.confidence),
    }
    units = zip(model.expression_names.tolist(), expression.coefficients.tolist(), strict=True)
    manifest: dict[str, object] = {
        "digital_source_type": face.provenance.value,
        "expression": {name: strength for name, strength in units if strength},
        "gaze": expression.gaze.tolist(),
    }
    if face.side_albedo is not None:
        entries["albedo/side"] = Picture(face.side_albedo, provenance=face.provenance)
    textures = {"albedo": identity.texture}
    if expression.patches:
        textures["patches"] = _eyes_and_mouth(expression.patches, model)
    for name, texture in textures.items():
        manifest[name] = _describe(texture)
        parts = _texture_entries(texture, face)
        entries |= {f"{name}/{part}": entry for part, entry in parts.items()}
    return pack(FACE, manifest, entries)


def _or_zero(residual_mm: Floats | None) -> Floats | int:
    return 0 if residual_mm is None else residual_mm


def _eyes_and_mouth(patches: Texture, model: MorphableModel) -> Texture:
    """Black out the rest of the photo, which is of no use and may show something private."""
    needed = np.maximum(model.region("lids"), model.region("mouth")) > 0
    corners_px = patches.coords_px[model.triangles[needed[model.triangles].any(axis=1)]]
    kept: Pixels = np.zeros(patches.pixels.shape[:2], np.uint8)
    for triangle in np.rint(corners_px).astype(np.int32):
        cv2.fillConvexPoly(kept, triangle, 1)
    side = 2 * round(PATCH_MARGIN_MM * patches.px_per_mm) + 3
    kept = cv2.dilate(kept, np.ones((side, side), np.uint8))
    return replace(patches, pixels=patches.pixels * kept[..., None])


def _describe(texture: Texture) -> dict[str, object]:
    return {
        "px_per_mm": float(texture.px_per_mm),
        "blur_mm": float(texture.light.blur_mm),
        "colourfulness": float(texture.light.colourfulness),
        "hue_spread": float(texture.light.hue_spread),
        "contrast": float(texture.light.contrast),
        "complexion": texture.light.complexion.tolist(),
        "gaze": texture.gaze.tolist(),
    }


def _texture_entries(texture: Texture, face: Face) -> dict[str, Floats | Picture]:
    metadata = Metadata(icc_profile=texture.icc_profile)
    return {
        "pixels": Picture(texture.pixels, metadata=metadata, provenance=face.provenance),
        "coords_px": texture.coords_px.astype(np.float32),
        "landmarks_px": face.model.at_landmarks(texture.coords_px),
        "shading": texture.light.shading.astype(np.float32),
        "pigment": texture.light.pigment.astype(np.float32),
        "facing": texture.quality.astype(np.float32),
        "clear": texture.confidence.values.astype(np.float32),
        "clear_from_pixels": texture.confidence.from_picture.astype(np.float64),
    }


def _read_face(archive: Archive, model: MorphableModel) -> Face:
    manifest = archive.manifest
    vertices_mm = archive.array("vertices_mm", None, 3)
    triangles = archive.array("triangles", None, 3, dtype=np.int32)
    number(len(triangles), 1, MAX_TRIANGLES)
    if triangles.min() < 0 or triangles.max() >= len(vertices_mm):
        raise ValueError("a triangle has no vertex")
    rest_mm = archive.array("landmarks_mm", SURFACE_POINT_COUNT, 3)
    moves_mm = archive.array("expression_mm", SURFACE_POINT_COUNT, 3)
    number(float(np.abs([rest_mm, moves_mm]).max()), 0, MAX_TEXTURE_MM)

    sites = None
    if np.array_equal(triangles, model.triangles) and len(vertices_mm) == len(model.mean_mm):
        shape = _vertex_solver(model) @ (vertices_mm - model.mean_mm).ravel()
        residual_mm = rest_mm - landmarks_of(model, shape)
    else:
        basis = np.array([model.at_landmarks(row) for row in model.shape_basis])
        shape = _solver(basis, LANDMARK_SCATTER_MM) @ (rest_mm - model.mean_landmarks_mm).ravel()
        residual_mm = rest_mm - landmarks_of(model, shape)
        sites = nearest_sites(model.vertices(shape, None, residual_mm), vertices_mm, triangles)

    read = partial(_read_texture, archive, model, len(vertices_mm), sites)
    strengths = [manifest["expression"].get(name, 0) for name in model.expression_names]
    coefficients = _numbers(strengths, len(strengths), 0, 1)
    moves_mm = moves_mm - (landmarks_of(model, shape, coefficients) - landmarks_of(model, shape))
    patches = read("patches") if "patches" in manifest else None
    synthetic = manifest["digital_source_type"] == Provenance.COMPOSITE_SYNTHETIC.value
    albedo, side = read("albedo"), None
    if "albedo/side.png" in archive.entries.namelist():
        side = archive.picture("albedo/side").pixels
        if (side.shape, side.dtype) != (albedo.pixels.shape, albedo.pixels.dtype):
            raise ValueError("its two maps differ in size")
    return Face(
        model,
        Identity(shape, albedo, _read_traits(archive, rest_mm), synthetic, residual_mm),
        Expression(coefficients, moves_mm, shape, _numbers(manifest["gaze"], 2, 0, 1), patches),
        archive.grey("confidence"),
        side_albedo=side,
    )


def _read_traits(archive: Archive, rest_mm: Floats) -> Floats:
    """The entry is optional. Without it, the mesh's landmarks count as those of a photo."""
    regressor = shape_regressor()
    if "person_mm.npy" not in archive.entries.namelist():
        return regressor.traits(rest_mm)
    person_mm = archive.array("person_mm", SURFACE_POINT_COUNT, 3)
    number(float(np.abs(person_mm).max()), 0, MAX_TEXTURE_MM)
    return np.asarray(_solver(regressor.traits_mm, 0.01) @ (person_mm - regressor.mean_mm).ravel())


def _read_texture(
    archive: Archive, model: MorphableModel, count: int, sites: Sites | None, name: str
) -> Texture:
    def per_vertex(part: str, *shape: int) -> Floats:
        values = archive.array(f"{name}/{part}", count, *shape)
        return sites.read(values) if sites else values

    described, picture = archive.manifest[name], archive.picture(f"{name}/pixels")
    number(picture.pixels.itemsize, 1, 1)
    coords_px = per_vertex("coords_px", 2)
    if sites:
        coords_px = _pinned(model, coords_px, archive.array(f"{name}/landmarks_px", None, 2))
    light = Light(
        shading=per_vertex("shading", 3).clip(0, 255),
        pigment=per_vertex("pigment").clip(0.01, 100),
        complexion=_numbers(described["complexion"], 3, 1e-3, 100),
        colourfulness=number(described["colourfulness"], 0, 1),
        hue_spread=number(described["hue_spread"], 0, 10),
        contrast=number(described["contrast"], 1e-6, 10),
        blur_mm=number(described["blur_mm"], 0, 100),
    )
    least_scale = max(picture.pixels.shape) / MAX_TEXTURE_MM
    return Texture(
        pixels=picture.pixels,
        coords_px=coords_px,
        px_per_mm=number(described["px_per_mm"], least_scale, 1000),
        facing=per_vertex("facing").clip(0, 1),
        confidence=Mask(
            archive.array(f"{name}/clear", None, None).clip(0, 1),
            archive.array(f"{name}/clear_from_pixels", 2, 3, dtype=np.float64),
        ),
        light=light,
        gaze=_numbers(described["gaze"], 2, 0, 1),
        icc_profile=picture.icc_profile,
    )


def _pinned(model: MorphableModel, coords_px: Floats, landmarks_px: Floats) -> Floats:
    """Bring the landmarks onto their own texels: by distance alone, closed lips are confused."""
    at_rest = np.zeros(len(model.shape_basis), np.float32)
    for _ in range(3):
        misses_px = np.pad(landmarks_px - model.at_landmarks(coords_px), ((0, 0), (0, 1)))
        coords_px = coords_px + (model.vertices(at_rest, None, misses_px) - model.mean_mm)[:, :2]
    return coords_px


def _numbers(values: list[float], count: int, low: float, high: float) -> Floats:
    return np.array([number(value, low, high) for value in values], np.float32).reshape(count)


@lru_cache(maxsize=2)
def _vertex_solver(model: MorphableModel) -> Floats:
    return _solver(model.shape_basis, VERTEX_SCATTER_MM)


def _solver(basis: Floats, scatter_mm: float) -> Floats:
    """The matrix that takes the points' flattened offsets to the likeliest coefficients."""
    rows = basis.reshape(len(basis), -1)
    gram = rows @ rows.T + scatter_mm**2 * np.eye(len(rows))
    return np.asarray(np.linalg.inv(gram).astype(np.float32) @ rows)
