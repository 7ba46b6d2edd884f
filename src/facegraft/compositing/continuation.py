"""Continue the background into the old face, by reflection (Blanz et al. 2004, section 5.1)."""

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Indices, Pixels
from facegraft.kernels import kernel
from facegraft.model.mask import resample

# The contour's direction is averaged over this much, so that its wiggles do not streak the fill.
SMOOTHING_MM = 3.0
# This much beside the neck goes up with it, so that its edge is the photo's own.
NECK_EDGE_MM = 3.0
# Skin that ends sooner than this below the jaw is the underside of a chin, not a neck.
NECK_LENGTH_MM = 8.0
# A reflection along the neck is squeezed to this share of its length, to stay above the collar.
NECK_SQUEEZE = 0.3


def continue_background(pixels: Pixels, old_face: Flags, px_per_mm: float) -> Pixels:
    """`pixels`, with each one of `old_face` taken from as far outside its contour as it is in."""
    if old_face.all() or not old_face.any():
        return pixels.copy()
    side = 2 * round(SMOOTHING_MM * px_per_mm) + 3
    signed_px = cv2.blur(signed_distance_px(old_face), (side, side))
    outward = np.dstack([cv2.Sobel(signed_px, -1, 1, 0), cv2.Sobel(signed_px, -1, 0, 1)])
    lengths = np.hypot(outward[..., :1], outward[..., 1:]) + np.float32(1e-6)
    places = np.dstack([*np.indices(old_face.shape, np.float32)[::-1]])
    places += outward / lengths * (2 * np.maximum(-signed_px, 0)[..., None])
    # In a hollow of the contour, such as under the nose, a reflection can land on the face again.
    return resample(_nearest_outside(pixels, old_face), places, cv2.BORDER_REPLICATE)


def continue_neck(
    pixels: Pixels, old_face: Flags, bare: Flags, neck: Flags, down: Floats, px_per_mm: float
) -> tuple[Pixels, Flags]:
    """The neck, reflected upward across the old jaw, and the `bare` pixels that it reaches.

    Across the contour's own direction, a narrower jaw would open a notch of background in the
    neck. `down` is the unit vector along the neck.
    """
    near_neck = (distance_px(~neck) < NECK_EDGE_MM * px_per_mm) & ~old_face
    shift = np.column_stack([np.eye(2), -down * NECK_LENGTH_MM * px_per_mm])
    near_neck &= cv2.warpAffine(near_neck.astype(np.uint8), shift, near_neck.shape[::-1]) > 0
    return _reflect_along(pixels, old_face, bare, neck, near_neck, float(down[0]), float(down[1]))


def distance_px(inside: Flags) -> Floats:
    """From each pixel to the nearest that is not `inside`."""
    distances = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(np.minimum(distances, sum(inside.shape)))


def signed_distance_px(area: Flags) -> Floats:
    """From the area's contour, and negative within it."""
    return np.asarray(distance_px(~area) - distance_px(area))


def _nearest_outside(pixels: Pixels, inside: Flags) -> Pixels:
    labels: Indices = cv2.distanceTransformWithLabels(
        inside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    colours = np.zeros((labels.max() + 1, 3), pixels.dtype)
    colours[labels[~inside]] = pixels[~inside]
    return np.asarray(colours[labels])


@kernel
def _reflect_along(
    pixels: Pixels, inside: Flags, bare: Flags, neck: Flags, wanted: Flags, dx: float, dy: float
) -> tuple[Pixels, Flags]:
    height, width = inside.shape
    filled, reached = pixels.copy(), np.zeros_like(inside)
    for y in range(height):
        for x in range(width):
            if not bare[y, x]:
                continue
            steps, row, column = 0, y, x
            while 0 <= row < height and 0 <= column < width and inside[row, column]:
                steps += 1
                row, column = round(y + steps * dy), round(x + steps * dx)
            if steps and 0 <= row < height and 0 <= column < width and wanted[row, column]:
                far = steps * (1 + NECK_SQUEEZE)
                far_row, far_column = round(y + far * dy), round(x + far * dx)
                within = 0 <= far_row < height and 0 <= far_column < width
                if within and neck[row, column] and neck[far_row, far_column]:
                    row, column = far_row, far_column
                filled[y, x], reached[y, x] = pixels[row, column], True
    return filled, reached
