"""Continue the background into the old face, by reflection (Blanz et al. 2004, section 5.1)."""

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Pixels

# The contour's direction is averaged over this much, so that its wiggles do not streak the fill.
SMOOTHING_MM = 3.0


def continue_background(pixels: Pixels, old_face: Flags, px_per_mm: float) -> Pixels:
    """`pixels`, with each one of `old_face` taken from as far outside its contour as it is in."""
    if old_face.all() or not old_face.any():
        return pixels
    depth_px = distance_px(old_face)
    side = 2 * round(SMOOTHING_MM * px_per_mm) + 1
    smooth = cv2.blur(depth_px - distance_px(~old_face), (side, side))
    outward = -np.dstack([cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)])
    outward /= np.hypot(outward[..., :1], outward[..., 1:]) + np.float32(1e-6)
    places = np.dstack(np.indices(old_face.shape, np.float32)[::-1])

    def beyond(image: Pixels, times: float) -> Pixels:
        sources = places + outward * (np.float32(times) * depth_px[..., None])
        return cv2.remap(image, sources, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload, no-any-return]

    # In a hollow of the contour, such as under the nose, a reflection can land on the face again.
    astray = beyond(old_face.astype(np.uint8), 2) > 0
    filled = beyond(pixels, 2)
    filled[astray] = _nearest_outside(pixels, old_face)[astray]
    return filled


def distance_px(inside: Flags) -> Floats:
    """From each pixel to the nearest that is not `inside`."""
    distances = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(np.minimum(distances, sum(inside.shape)))


def _nearest_outside(pixels: Pixels, inside: Flags) -> Pixels:
    _, labels = cv2.distanceTransformWithLabels(
        inside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5, labelType=cv2.DIST_LABEL_PIXEL
    )
    colours = np.zeros((labels.max() + 1, 3), pixels.dtype)
    colours[labels[~inside]] = pixels[~inside]
    return np.asarray(colours[labels])
