"""The model's mesh made fit for use: a smooth border, open eyes and a dark mouth."""

from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.model.morphable import MorphableModel
from facegraft.model.reconstruction import Face
from facegraft.storage.meshes.eyeballs import eyeballs, fit_spheres
from facegraft.storage.meshes.surface import Surface

BORDER_ROUNDS = 12
"""More rounds of smoothing give a calmer border, and pull it further in."""
MOUTH_COLOUR = np.array([[[30, 10, 10]]], np.uint8)


def still_head(face: Face) -> Surface:
    """One surface, with the eyes painted on the membranes between the lids."""
    whole = _whole(face)
    return whole.keeping(whole.triangles)


def movable_head(face: Face) -> list[Surface]:
    """The skin, the inside of the mouth, and the eyeballs."""
    model, whole = face.model, _whole(face)
    is_eye = model.region("eyeballs")[whole.triangles].all(axis=1)
    # The model lists the membranes after the skin, starting with an eye's.
    is_membrane = np.arange(len(whole.triangles)) >= is_eye.argmax()
    mouth = whole.keeping(whole.triangles[is_membrane & ~is_eye])
    centres_mm, radii_mm = fit_spheres(model, whole)
    return [
        _with_sockets(model, replace(whole, triangles=whole.triangles[~is_membrane]), centres_mm),
        replace(mouth, name="mouth", albedo=MOUTH_COLOUR, roughness=1.0),
        eyeballs(model, whole, centres_mm, radii_mm),
    ]


def _whole(face: Face) -> Surface:
    """With all of the model's vertices, in its order."""
    model, texture = face.model, face.identity.texture
    triangles = _without_teeth(model)
    border = _border(triangles, model)
    return Surface(
        name="skin",
        vertices_mm=_smoothed(face.vertices_mm, border),
        triangles=triangles,
        uv=(texture.coords_px + 0.5) / texture.pixels.shape[1::-1],
        units_mm=_smoothed(model.expression_basis, border),
        albedo=texture.pixels,
    )


def _border(triangles: Indices, model: MorphableModel) -> Indices:
    """(n, 2): the edges that have a triangle on one side only, leaving out those of the lids."""
    edges = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)
    keys = edges.astype(np.int64) @ [[len(model.uv), 1], [1, len(model.uv)]]
    edges = edges[~np.isin(keys[:, 0], keys[:, 1])]
    return np.asarray(edges[model.region("lids")[edges[:, 0]] == 0])


def _without_teeth(model: MorphableModel) -> Indices:
    """A triangle with all its corners on the border would be left a sliver, or folded over."""
    triangles = model.triangles
    while (is_tooth := np.isin(triangles, _border(triangles, model)).all(axis=1)).any():
        triangles = triangles[~is_tooth]
    return triangles


def _smoothed(points: Floats, border: Indices) -> Floats:
    """(..., vertices, 3), in which each point of the border is drawn toward its two neighbours."""
    points, (start, end) = points.copy(), border.T
    for _ in range(BORDER_ROUNDS):
        step = (points[..., end, :] - points[..., start, :]) / 4
        points[..., start, :] += step
        points[..., end, :] -= step
    return points


def _with_sockets(model: MorphableModel, skin: Surface, centres_mm: Floats) -> Surface:
    """A funnel from the lids to each eyeball's centre closes the gap in the eye's corners."""
    funnels = [
        np.column_stack([ring[1:], ring[:-1], np.full(len(ring) - 1, len(skin.uv) + side)])
        for side, (upper, lower) in enumerate(model.eye_rims)
        for ring in (upper, lower[::-1])
    ]
    # Each has the colour of its inner corner, where it shows most.
    uv, corners = skin.uv.copy(), skin.uv[[model.eye_rims[0, 0, -1], model.eye_rims[1, 0, 0]]]
    uv[model.eye_rims] = corners[:, None, None]
    return replace(
        skin,
        vertices_mm=np.concatenate([skin.vertices_mm, centres_mm]),
        uv=np.concatenate([uv, corners]),
        units_mm=np.pad(skin.units_mm, ((0, 0), (0, 2), (0, 0))),
    ).keeping(np.concatenate([skin.triangles, *funnels]))
