"""A user's Basel Face Model, resampled onto our mesh.

Our head is bent onto their mean, and their bases are read where each of our vertices lands. So
regions, texture layout and landmarks carry over, and so do the parts that their mask lacks.
"""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.errors import ModelError
from facegraft.fitting.basel_file import Basel, read_basel
from facegraft.fitting.landmark_solver import EXPRESSION_SPREAD
from facegraft.fitting.registration import Sites, nearest_sites
from facegraft.model.appearance import PEDESTAL, albedo_basis, default_appearance
from facegraft.model.morphable import MorphableModel, default_model
from facegraft.rendering.drawing import flat_layout
from facegraft.rendering.surface import smooth_over_mesh

# Their left is the person's, and so the picture's right.
# fmt: off
LANDMARKS = {
    "right.eye.corner_outer": 33, "right.eye.corner_inner": 133,
    "left.eye.corner_outer": 263, "left.eye.corner_inner": 362,
    "right.eye.top": 159, "right.eye.bottom": 145, "left.eye.top": 386, "left.eye.bottom": 374,
    "center.nose.tip": 4, "center.nose.attachement_to_philtrum": 2,
    "right.nose.wing.outer": 129, "left.nose.wing.outer": 358,
    "right.lips.corner": 61, "left.lips.corner": 291,
    "center.lips.upper.outer": 0, "center.lips.upper.inner": 13,
    "center.lips.lower.inner": 14, "center.lips.lower.outer": 17,
    "center.chin.tip": 175,
}
# fmt: on
FEWEST_LANDMARKS = 6
SHAPE_COUNT, EXPRESSION_COUNT, COLOUR_COUNT = 99, 25, 40
# Rounds of smoothing in each step toward their surface: stiff first, then supple.
STIFFNESS = (60, 25, 10, 3, 0)
ON_SURFACE_MM = 1.0
NEIGHBOURS = 12


@lru_cache(maxsize=2)
def load_basel_model(path: Path) -> MorphableModel:
    """The 2017 or 2019 `.h5`, in any of its masks, as a model that serves wherever ours does."""
    ours = default_model()
    basel = read_basel(Path(path), SHAPE_COUNT, EXPRESSION_COUNT, COLOUR_COUNT)
    names = [name for name in LANDMARKS if name in basel.landmarks]
    if len(names) < FEWEST_LANDMARKS:
        raise ModelError(f"{path}: names too few landmarks; use the .h5 as Basel publishes it")
    own_mm = ours.mean_landmarks_mm[[LANDMARKS[name] for name in names]]
    marks = basel.mean[[basel.landmarks[name] for name in names]]
    turn, shift_mm = _alignment(marks, own_mm)
    surface_mm, marks_mm = basel.mean @ turn + shift_mm, marks @ turn + shift_mm

    mean_mm = ours.mean_mm + _spread(marks_mm - own_mm, own_mm, ours.mean_mm)
    mean_mm, sites, covered = _drape(ours, mean_mm, surface_mm, basel)
    sites = _extended(ours, sites, covered)
    shapes, moves = (
        sites.read(basis.transpose(1, 0, 2)).transpose(1, 0, 2) @ turn
        for basis in (basel.shape_basis, basel.expression_basis)
    )
    # Our units run from 0 to 1, so each of their components is two. Scans do not blink.
    eye_units = np.char.startswith(ours.expression_names, "eye")
    signed = [f"basel{n + 1}{sign}" for sign in "+-" for n in range(len(moves))]
    units = [
        moves / EXPRESSION_SPREAD,
        -moves / EXPRESSION_SPREAD,
        ours.expression_basis[eye_units],
    ]
    albedo, basis = _colours(ours, basel, mean_mm, surface_mm)
    return replace(
        ours,
        mean_mm=np.ascontiguousarray(mean_mm, np.float32),
        shape_basis=np.ascontiguousarray(shapes, np.float32),
        expression_basis=np.ascontiguousarray(np.concatenate(units), np.float32),
        expression_names=np.array([*signed, *ours.expression_names[eye_units]]),
        own_albedo=(albedo, basis),
    )


def _alignment(theirs: Floats, ours: Floats) -> tuple[Floats, Floats]:
    """The similarity, as a matrix to multiply rows by and a shift, that takes theirs to ours."""
    centred, wanted = theirs - theirs.mean(axis=0), ours - ours.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ wanted)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    turn = left @ right * (np.linalg.norm(wanted) / np.linalg.norm(centred))
    return turn, ours.mean(axis=0) - theirs.mean(axis=0) @ turn


def _spread(moves_mm: Floats, marks_mm: Floats, vertices_mm: Floats) -> Floats:
    """A smooth field through the landmarks' moves, which dies away far from them."""

    def influence(points_mm: Floats) -> Floats:
        return np.asarray(np.exp(-np.linalg.norm(points_mm[:, None] - marks_mm, axis=2) / 40))

    among = influence(marks_mm) + 0.01 * np.eye(len(marks_mm))
    return np.asarray(influence(vertices_mm) @ np.linalg.solve(among, moves_mm))


def _drape(
    ours: MorphableModel, mean_mm: Floats, surface_mm: Floats, basel: Basel
) -> tuple[Floats, Sites, Floats]:
    """Our vertices on their surface, their places there, and which of them it has a place for."""
    edges = np.sort(np.stack([basel.triangles, np.roll(basel.triangles, 1, axis=1)], -1), axis=-1)
    keys, counts = np.unique(edges[..., 0] * len(surface_mm) + edges[..., 1], return_counts=True)
    on_border = np.zeros(len(surface_mm), np.float32)
    on_border[np.concatenate(np.divmod(keys[counts == 1], len(surface_mm)))] = 1
    for rounds in STIFFNESS:
        sites = nearest_sites(mean_mm, surface_mm, basel.triangles)
        gaps_mm = sites.read(surface_mm) - mean_mm
        # Past their border there is no surface, and where lips meet it is not clear whose it is.
        covered = (sites.read(on_border) < 0.99) & (ours.region("mouth") < 0.5)
        covered &= np.linalg.norm(gaps_mm, axis=1) < ON_SURFACE_MM + rounds / 2 + 1
        pulls = np.column_stack([gaps_mm * covered[:, None], covered])
        pulls = smooth_over_mesh(pulls, ours.triangles, rounds=rounds)
        moves_mm = pulls[:, :3] / (pulls[:, 3:] + 0.01)
        # The eyes' membranes are pieces of their own, which must stay on the lids.
        moves_mm[ours.eye_rims] = moves_mm[_lids_under_rims(ours)]
        mean_mm = mean_mm + moves_mm
    return mean_mm, sites, covered & (ours.region("eyeballs") == 0)


def _lids_under_rims(ours: MorphableModel) -> Floats:
    skin = np.flatnonzero(ours.region("eyeballs") == 0)
    apart = np.linalg.norm(ours.mean_mm[ours.eye_rims][..., None, :] - ours.mean_mm[skin], axis=-1)
    return np.asarray(skin[apart.argmin(axis=-1)])


def _extended(ours: MorphableModel, sites: Sites, covered: Floats) -> Sites:
    """Each vertex that has no place on their surface follows its nearest ones that have."""
    known = np.flatnonzero(covered)
    if len(known) < 10 * NEIGHBOURS:
        raise ModelError("the model's surface is not a face; use the .h5 as Basel publishes it")
    # With the jaw open, each lip's neighbours are its own.
    open_mm = ours.mean_mm + ours.expression_basis[ours.expression_names == "jawOpen"][0]
    apart = np.array([np.linalg.norm(open_mm[known] - point, axis=1) for point in open_mm])
    nearest = np.argpartition(apart, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    shares = (np.take_along_axis(apart, nearest, axis=1) + 1e-3) ** -2.0
    shares /= shares.sum(axis=1, keepdims=True)
    weights = sites.weights[known[nearest]] * shares[..., None]
    return Sites(
        sites.corners[known[nearest]].reshape(len(open_mm), -1), weights.reshape(len(open_mm), -1)
    )


def _colours(
    ours: MorphableModel, basel: Basel, mean_mm: Floats, surface_mm: Floats
) -> tuple[Floats, Floats]:
    """Their mean and components in our layout, and ours where their mask ends."""
    appearance, side = default_appearance(), albedo_basis().shape[1]
    layout = flat_layout(ours, side)
    places_mm = layout.interpolate(mean_mm).reshape(-1, 3)
    sites = nearest_sites(places_mm, surface_mm, basel.triangles)
    gaps_mm = np.linalg.norm(sites.read(surface_mm) - places_mm, axis=1).reshape(side, side)
    theirs = cv2.blur(((gaps_mm < 3 * ON_SURFACE_MM) & layout.covered).astype(np.float32), (7, 7))
    theirs = np.clip(2 * theirs - 1, 0, 1)[..., None]
    colours = sites.read(basel.colour_mean).reshape(side, side, 3).clip(0, 1) * 255 + PEDESTAL
    basis = sites.read(basel.colour_basis.transpose(1, 0, 2)).transpose(1, 0, 2)
    basis = basis.reshape(-1, side, side, 3) * 255 / colours

    # Light is measured against our mean's plain skin, so theirs is brought to that colour. It is
    # applied as a gain, which keeps our mean's finer detail of eyes and lips.
    fine = appearance.albedo + np.float32(PEDESTAL)
    gain = np.log(colours / cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA))
    gain = theirs * (gain - np.median(gain[theirs[..., 0] > 0.5], axis=0))
    albedo = fine * np.exp(cv2.resize(gain.astype(np.float32), fine.shape[:2])) - PEDESTAL
    return np.rint(albedo).clip(0, 255).astype(np.uint8), basis.astype(np.float32)
