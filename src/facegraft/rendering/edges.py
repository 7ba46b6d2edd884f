"""Soften the edge of what was drawn."""

import cv2

from facegraft.arrays import Pixels


def feather(alpha: Pixels, width_px: float) -> Pixels:
    """Fade inward from hard edges, such as the mesh's silhouette, but not from the box's."""
    side = 2 * max(round(width_px), 1) + 1
    soft = cv2.blur(alpha, (side, side), borderType=cv2.BORDER_REPLICATE)
    return cv2.min(alpha, cv2.addWeighted(soft, 2, soft, 0, -255))
