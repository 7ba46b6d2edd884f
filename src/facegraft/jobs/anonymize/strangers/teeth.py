"""The inside of a mouth, with its light and its opening but not its own teeth."""

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import INNER_LIPS, Landmarks
from facegraft.model.mask import Mask, box_around, within

# Each pixel becomes the mean over this length of the row of teeth, which is wider than a tooth.
SMEAR_MM = 11.0
SMEAR_STEPS = 11
GAPS_MM = np.array([0, 8.3, 14.2, 19.3, 23.2, 26.5])
"""Between the upper teeth, from the midline, as seen from the front."""
GAP_WIDTH_MM, GAP_DEPTH = 0.45, 0.2


def replace_teeth(
    canvas: Pixels, face: Landmarks, uncovered: Mask, px_per_mm: float, tooth_size: float
) -> None:
    """In place."""
    box = box_around(face.points_px[INNER_LIPS.ravel()], 2 * px_per_mm + 2, canvas.shape)
    rims_px = face.points_px[INNER_LIPS, :2] - box[:2]
    pixels = canvas[within(box)].astype(np.float32)
    opening = _filled(np.concatenate([rims_px[0], rims_px[1, ::-1]]), pixels) * uncovered.over(box)
    teeth = _other_teeth(pixels, opening, rims_px[0], px_per_mm, tooth_size)
    share = cv2.GaussianBlur(opening, (0, 0), 0.4 * px_per_mm)[..., None]
    canvas[within(box)] = np.rint(pixels + share * (teeth - pixels))


def _other_teeth(
    pixels: Floats, opening: Floats, upper_lip_px: Floats, px_per_mm: float, tooth_size: float
) -> Floats:
    # Complex numbers: `along` runs from corner to corner, and 1j times it runs down.
    lip = upper_lip_px @ (1, 1j)
    along = np.exp(1j * np.angle(lip[-1] - lip[0]))
    middle = lip[len(lip) // 2]
    rows, columns = np.indices(opening.shape)
    places = (columns + 1j * rows - middle) / along
    lip = (lip - middle) / along
    slope = np.polyder(np.linalg.lstsq(np.vander(lip.real, 3), lip.imag)[0])
    heading = (1 + 1j * np.polyval(slope, places.real).clip(-1, 1)) * along * px_per_mm
    weighted = np.dstack([pixels * opening[..., None], opening])
    total = 1e-3 * np.dstack([pixels, np.ones_like(opening)])
    for step_mm in np.linspace(-SMEAR_MM / 2, SMEAR_MM / 2, SMEAR_STEPS):
        x, y = columns + step_mm * heading.real, rows + step_mm * heading.imag
        total += cv2.remap(weighted, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    smeared = cv2.GaussianBlur(total, (0, 0), 0.25 * px_per_mm)
    width_mm = max(GAP_WIDTH_MM, 0.6 / px_per_mm)
    from_gap_mm = np.abs(np.abs(places.real[..., None]) / px_per_mm - GAPS_MM * tooth_size).min(
        axis=2
    )
    gaps = GAP_DEPTH * GAP_WIDTH_MM / width_mm * np.exp(-0.5 * (from_gap_mm / width_mm) ** 2)
    colours = smeared[..., :3] / smeared[..., 3:]
    # Teeth are pale, and a tongue or a lip is red.
    paleness = np.clip((colours[..., 1] / (colours[..., 0] + 1) - 0.62) / 0.15, 0, 1)
    return np.asarray(colours * (1 - gaps * paleness)[..., None], np.float32)


def _filled(outline_px: Floats, like: Floats) -> Floats:
    inside = np.zeros(like.shape[:2], np.float32)
    cv2.fillPoly(inside, [np.rint(outline_px * 16).astype(np.int32)], (1,), shift=4)
    return inside
