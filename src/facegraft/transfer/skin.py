"""The learned change of skin, applied to the target's own pixels at their full resolution.

new = old * exp(change + own * fine(source) + mirror * fine(mirror image) - lost * fine(old))

Here `fine` is the log luma that a photo has beyond its map. So light, shadows and folds stay the
target's, while lashes, stubble and moles come from the source as sharp as they are there.
"""

from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices, Pixels, Scalar
from facegraft.kernels import inlined, kernel
from facegraft.model.appearance import LUMA
from facegraft.model.landmarks import INNER_LIPS, OUTER_LIPS
from facegraft.model.mask import ramp
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.rasteriser import Fragments
from facegraft.rendering.runs import END, START, along_run, find_runs
from facegraft.transfer.gains import apply_gains
from facegraft.transfer.maps import FaceMap, map_coords_px, map_landmarks_px
from facegraft.transfer.network import Exchange

# The change fades in over this distance from an eyeball, so that the lids' edge is not jagged.
LID_MARGIN_MM = 0.1, 1.2
EYE_SHADE = 0.7
# Within the mouth, only what is nearly as red as the lips changes with them. That leaves the teeth.
LIP_REDNESS = 0.55, 0.9


def paint_skin(
    under: Pixels,
    fragments: Fragments,
    exchange: Exchange,
    change: Floats,
    gates: Floats,
    model: MorphableModel,
) -> Pixels:
    """`under`, which shows the target's face where `fragments` lie, with the source's skin."""
    source, given, old = exchange.texture, exchange.source, exchange.target
    own, mirror, lost = gates
    given_luma = _log_luma(given.pixels, given)
    coarse = own * given_luma + mirror * given_luma[:, ::-1] - lost * _log_luma(old.pixels, old)
    grey = np.tensordot(LUMA, change, 1)
    redness = _lip_redness(old, model)
    coords_px = source.coords_px
    return _paint(
        under,
        fragments.triangle,
        fragments.triangles,
        fragments.planes,
        np.hstack([_constants(model), coords_px, coords_px[model.mirror]], dtype=np.float32),
        cv2.merge([grey - coarse, change[0] - change[1], change[2] - change[1], *gates]),
        _log_luma(source.pixels, given),
        old.log_table,
        np.float32(old.pedestal),
        (np.float32(LIP_REDNESS[0] * redness), np.float32(LIP_REDNESS[1] * redness)),
        _skin_hue(old),
        np.float32(_eye_shade(grey, model)),
        np.float32(np.iinfo(under.dtype).max / 255),
    )


def _log_luma(pixels: Pixels, flat: FaceMap) -> Floats:
    return np.asarray(cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), flat.log_table))


def _skin_hue(flat: FaceMap) -> Floats:
    """(3,): the mean colour on its pedestal, with a luma of 1."""
    colour = np.add(cv2.mean(flat.pixels, (flat.seen > 0.5).view(np.uint8))[:3], flat.pedestal)
    return np.asarray(colour / (colour @ LUMA), np.float32)


def _eye_shade(change: Floats, model: MorphableModel) -> float:
    """Whites darken with the lids around them, or they would glow. They never brighten."""
    x, y = np.rint(map_coords_px(model)[model.region("lids") > 0.5]).astype(int).T
    return EYE_SHADE * min(float(change[y, x].mean()), 0)


def _lip_redness(flat: FaceMap, model: MorphableModel) -> float:
    landmarks_px = map_landmarks_px(model)
    x, y = np.rint((landmarks_px[OUTER_LIPS] + landmarks_px[INNER_LIPS]) / 2).astype(int).T
    red, green, _ = flat.pixels[y, x].mean(axis=(0, 1))
    return max(float(red - green) / float(red + green + 1), 0.1)


@lru_cache(maxsize=4)
def _constants(model: MorphableModel) -> Floats:
    """(vertices, 4): the place on the map, the share that is no eyeball, and that in the mouth."""
    apart_mm = model.distances_mm(model.mean_mm[model.eye_rims])
    shares = ramp(apart_mm, *LID_MARGIN_MM), ramp(model.region("mouth"), 0.6, 1)
    return np.column_stack([map_coords_px(model), *shares])


@kernel
def _paint(
    under: Pixels,
    nearest: Indices,
    triangles: Indices,
    planes: Floats,
    at: Floats,
    fields: Floats,
    given: Floats,
    log_table: Floats,
    pedestal: Scalar,
    lip_redness: tuple[Scalar, Scalar],
    hue: Floats,
    eye_shade: Scalar,
    unit: Scalar,
) -> Pixels:
    height, width = nearest.shape
    painted = under.copy()
    runs, mixes = np.empty((width, 7), np.uint32), np.empty((width, 6), np.float32)
    gains = np.empty((3, width), np.float32)
    zero, one, per_unit = np.float32(0), np.float32(1), np.float32(1) / unit
    for y in range(height):
        count = find_runs(nearest[y], y, triangles, planes, runs, mixes)
        if not count:
            continue
        gains[:] = 0
        for run in range(count):
            u, u_step = along_run(at, 0, runs, mixes, run)
            v, v_step = along_run(at, 1, runs, mixes, run)
            skin, skin_step = along_run(at, 2, runs, mixes, run)
            mouth, mouth_step = along_run(at, 3, runs, mixes, run)
            own_x, own_x_step = along_run(at, 4, runs, mixes, run)
            own_y, own_y_step = along_run(at, 5, runs, mixes, run)
            twin_x, twin_x_step = along_run(at, 6, runs, mixes, run)
            twin_y, twin_y_step = along_run(at, 7, runs, mixes, run)
            step = -one
            for x in range(runs[run, START], runs[run, END]):
                step += one
                cell = _cell(u + step * u_step, v + step * v_step, fields.shape)
                red, green = under[y, x, 0] * per_unit, under[y, x, 1] * per_unit
                luma = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.5)
                luma += np.float32(0.114) * under[y, x, 2] * per_unit
                fine = -_field(fields, cell, 5) * log_table[np.uint8(luma)]
                own, twin = _field(fields, cell, 3), _field(fields, cell, 4)
                fine += own * _sample(given, own_x + step * own_x_step, own_y + step * own_y_step)
                fine += twin * _sample(
                    given, twin_x + step * twin_x_step, twin_y + step * twin_y_step
                )
                share, within = skin + step * skin_step, mouth + step * mouth_step
                if within > zero:
                    redness = (red - green) / (red + green + one)
                    lip = (redness - lip_redness[0]) / (lip_redness[1] - lip_redness[0])
                    share *= one - within * (one - min(max(lip, zero), one))
                grey = _field(fields, cell, 0)
                gains[0, x] = share * (grey + fine) + (one - skin - step * skin_step) * eye_shade
                gains[1, x] = share * _field(fields, cell, 1)
                gains[2, x] = share * _field(fields, cell, 2)
        apply_gains(painted[y].ravel(), gains, hue, pedestal * unit, np.float32(255) * unit)
    return painted


@inlined
def _cell(x: Scalar, y: Scalar, size: tuple[int, ...]) -> tuple[np.uintp, np.uintp, Scalar, Scalar]:
    """The row and column of the first of four neighbours, and how far the place is past them."""
    x = min(max(x, np.float32(0)), np.float32(size[1] - 1.001))
    y = min(max(y, np.float32(0)), np.float32(size[0] - 1.001))
    row, column = np.int32(y), np.int32(x)
    return np.uintp(row), np.uintp(column), y - np.float32(row), x - np.float32(column)


@inlined
def _field(fields: Floats, cell: tuple[np.uintp, np.uintp, Scalar, Scalar], k: int) -> Scalar:
    return _bilinear(fields[:, :, k], cell)


@inlined
def _sample(plane: Floats, x: Scalar, y: Scalar) -> Scalar:
    return _bilinear(plane, _cell(x, y, plane.shape))


@inlined
def _bilinear(plane: Floats, cell: tuple[np.uintp, np.uintp, Scalar, Scalar]) -> Scalar:
    row, column, down, across = cell
    below, right = row + np.uintp(1), column + np.uintp(1)
    upper = plane[row, column] + across * (plane[row, right] - plane[row, column])
    lower = plane[below, column] + across * (plane[below, right] - plane[below, column])
    return upper + down * (lower - upper)
