"""The blend stage: a painted face meets the picture in colour along its edge, and in grain."""

import math

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.background import Background
from facegraft.compositing.layers import Layer
from facegraft.compositing.occlusion import Occlusion
from facegraft.kernels import kernel
from facegraft.method import Method
from facegraft.model.face import Scene
from facegraft.rendering.edges import feather
from facegraft.rendering.membrane import membrane
from facegraft.transfer.painting import PaintedFace

FEATHER_MM = 1.7
SHARP_PX = 1.3
# The cell on which a seam's correction is solved, and how far it reaches. A relit face is nearly
# right already, while one that is not relit takes all of its light from the seam.
RELIT_SEAM_MM, UNLIT_SEAM_MM, HEAD_SEAM_MM = (5.0, 3.5), (2.5, math.inf), (4.0, 10.0)
# Fine detail is what differs from the pixels this far away.
GRAIN_MM = 0.4
# Detail beyond this many times the usual is an edge of the face, not grain.
GRAIN_LIMIT = 2.5
# A source keeps its own grain between these shares of the target's: some of it is its skin.
GRAIN_ENOUGH, GRAIN_TOLERANCE = 0.9, 1.4
# An edge of the picture that is this strong, in log level, hides a seam. Matching colours along it
# would only copy the old face's outline and shadows.
HIDING_CONTRAST = 0.25


def blend(
    face: PaintedFace, background: Background, occlusion: Occlusion, scene: Scene, method: Method
) -> Layer:
    px_per_mm, under, skin = scene.geometry.pose.px_per_mm, background.under, occlusion.skin
    is_head, is_learned = method.background == "reflect", method.transfer == "learned"
    pixels, alpha = face.pixels, face.alpha
    if is_learned and (warp := background.warp):
        # A sharp photo is sampled cubically, or its skin would lose its grain.
        how = cv2.INTER_CUBIC if scene.light.blur_mm * px_per_mm < SHARP_PX else cv2.INTER_LINEAR
        pixels, alpha = warp.apply(pixels, face.box, how), warp.apply(alpha, face.box)
    if is_head:
        # A head is painted with its edges finished.
        cell_mm, reach_mm = HEAD_SEAM_MM
    else:
        alpha = feather(alpha, FEATHER_MM * px_per_mm)
        cell_mm, reach_mm = UNLIT_SEAM_MM if method.light == "none" else RELIT_SEAM_MM
    cell_px, field = max(round(cell_mm * px_per_mm), 1), np.zeros((1, 1, 3), np.float32)
    # The source's complexion would be lost at the seam, unless the skin around has it too.
    if method.blend == "gradient" and (method.skin == "target" or is_head) and not is_learned:
        field = seam_field(pixels, under, alpha, skin, cell_px, reach_mm * px_per_mm)
    grain_scale = px_per_mm if method.match_detail else None
    pixels = finish(pixels, under, alpha, skin, field, cell_px, grain_scale)
    if method.strength < 1 and not is_learned:
        alpha = cv2.convertScaleAbs(alpha, alpha=method.strength)
    return Layer(face.box, pixels, alpha)


def seam_field(
    face: Pixels, under: Pixels, alpha: Pixels, visible: Pixels, cell_px: int, reach_px: float
) -> Floats:
    """What to add to `face`, a cell at a time, so that it equals `under` along its edge."""
    pulls, weights = _edge_differences(face, under, alpha, visible, cell_px)
    return membrane(pulls, weights, reach_cells=reach_px / cell_px)


def finish(
    face: Pixels,
    under: Pixels,
    alpha: Pixels,
    visible: Pixels,
    field: Floats,
    cell_px: int,
    px_per_mm: float | None,
) -> Pixels:
    """Add the seam's field and, given a scale, bring the grain to that of `under`."""
    step, add, remove, limits = 1, 0.0, 0.0, (0.0, 0.0)
    if px_per_mm:
        step = max(round(GRAIN_MM * px_per_mm), 1)
        skin = cv2.min(alpha, visible)
        own, wanted = _usual_detail(face, skin, step), _usual_detail(under, skin, step)
        add = math.sqrt(max(1 - (own / (GRAIN_ENOUGH * wanted)) ** 2, 0))
        remove = max(1 - GRAIN_TOLERANCE * wanted / own, 0)
        limits = GRAIN_LIMIT * wanted, GRAIN_LIMIT * own
    grain = np.array([add, limits[0], remove, limits[1]], np.float32)
    return _finish(face, under, alpha, field, cell_px, step, grain, np.iinfo(face.dtype).max)


@kernel
def _edge_differences(
    face: Pixels, under: Pixels, alpha: Pixels, visible: Pixels, cell_px: int
) -> tuple[Floats, Floats]:
    height, width = alpha.shape
    rows, columns = -(-height // cell_px), -(-width // cell_px)
    pulls, weights = np.zeros((rows, columns, 3), np.float32), np.zeros((rows, columns), np.float32)
    full = np.zeros((rows, columns), np.float32)
    # The sums of red in `under`, which tells skin from most things: on the face, and beside it.
    within, beyond = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.float32)
    stride = max(cell_px // 4, 1)
    share = np.float32(1 / 255)
    for y in range(0, height, stride):
        row = y // cell_px
        for x in range(0, width, stride):
            column = x // cell_px
            bare = 1 - np.float32(alpha[y, x]) * np.float32(visible[y, x]) * share * share
            full[row, column] += bare
            beyond[row, column] += bare * under[y, x, 0]
            # Both pictures must show skin here, or the hair's colour would bleed into the face.
            if alpha[y, x] and visible[y, x] > 240:
                weights[row, column] += 1
                within[row, column] += under[y, x, 0]
                for k in range(3):
                    pulls[row, column, k] += np.float32(under[y, x, k]) - np.float32(face[y, x, k])
    samples = np.float32((cell_px / stride) ** 2)
    for row in range(rows):
        for column in range(columns):
            if not weights[row, column]:
                continue
            own = within[row, column] / weights[row, column] + 10
            outside = 0.0
            for y in range(max(row - 1, 0), min(row + 2, rows)):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    if full[y, x] > 0.01:
                        step = np.log((beyond[y, x] / full[y, x] + 10) / own) / HIDING_CONTRAST
                        outside += float(full[y, x] * max(1 - step * step, 0))
            edge = min(outside / float(3 * samples), 1.0) ** 2 / samples
            weights[row, column] *= edge
            for k in range(3):
                pulls[row, column, k] *= edge
    return pulls, weights


@kernel
def _detail(image: Pixels, y: int, x: int, step: int) -> np.float32:
    """Of green, which has most of the luma."""
    row, column, reach = np.uintp(y), np.uintp(x), np.uintp(step)
    around = np.int32(image[row - reach, column, 1]) + np.int32(image[row + reach, column, 1])
    around += np.int32(image[row, column - reach, 1]) + np.int32(image[row, column + reach, 1])
    return np.float32(image[row, column, 1]) - np.float32(0.25) * np.float32(around)


@kernel
def _usual_detail(image: Pixels, alpha: Pixels, step: int) -> float:
    """A mean size of fine detail that edges hardly move."""
    height, width = alpha.shape
    stride = max(int(np.sqrt(height * width / 3000)), 1)
    total, count = 0.0, 0
    for y in range(step, height - step, stride):
        for x in range(step, width - step, stride):
            if alpha[y, x] == 255:
                total += np.sqrt(np.sqrt(abs(_detail(image, y, x, step)) + 0.1))
                count += 1
    return (total / count) ** 4 if count else 1.0


@kernel
def _finish(
    face: Pixels,
    under: Pixels,
    alpha: Pixels,
    field: Floats,
    cell_px: int,
    step: int,
    grain: Floats,
    brightest: int,
) -> Pixels:
    height, width = alpha.shape
    rows, columns = field.shape[:2]
    add, add_limit, remove, remove_limit = grain[0], grain[1], grain[2], grain[3]
    wide = np.empty((rows, width, 3), np.float32)
    for x in range(width):
        position = min(max((x + 0.5) / cell_px - 0.5, 0.0), columns - 1.0)
        before = int(position)
        after, share = min(before + 1, columns - 1), np.float32(position - before)
        for row in range(rows):
            for k in range(3):
                start = field[row, before, k]
                wide[row, x, k] = start + share * (field[row, after, k] - start)
    finished = np.zeros_like(face)
    zero, top = np.float32(0), np.float32(brightest)
    for y in range(height):
        position = min(max((y + 0.5) / cell_px - 0.5, 0.0), rows - 1.0)
        upper, lower = wide[int(position)], wide[min(int(position) + 1, rows - 1)]
        share, inner = np.float32(position - int(position)), step <= y < height - step
        for x in range(width):
            if not alpha[y, x]:
                continue
            change = np.float32(0.5)
            if inner and step <= x < width - step:
                if add:
                    change += add * min(max(_detail(under, y, x, step), -add_limit), add_limit)
                elif remove:
                    own = min(max(_detail(face, y, x, step), -remove_limit), remove_limit)
                    change -= remove * own
            for k in range(3):
                level = (
                    np.float32(face[y, x, k]) + upper[x, k] + share * (lower[x, k] - upper[x, k])
                )
                finished[y, x, k] = np.int32(min(max(level + change, zero), top))
    return finished
