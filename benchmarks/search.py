"""How many faces the full search finds in clutter, and how fast: python -m benchmarks.search

The faces are LFW's, and the clutter is scikit-image's photos. The scout was trained on neither.
"""

import math
import time

import cv2
import numpy as np
from skimage import data

from benchmarks.measuring import SHARED, photos_in
from facegraft.media.reading import load_picture
from facegraft.perception.crops import Square, crop
from facegraft.perception.faces import find_main_face, search_faces

HEIGHT, WIDTH, CELL_PX = 3000, 4000, 330
CLUTTER = "coffee", "grass", "rocket", "brick", "chelsea", "gravel", "page", "hubble_deep_field"
# The faces' width, whether they lie at any roll, their brightness, and whether to be thorough.
CASES = {
    "40 px, upright": (40, False, 1.0, False),
    "40 px, any roll": (40, True, 1.0, False),
    "40 px, a quarter as bright": (40, False, 0.25, False),
    "20 px, upright, `thorough`": (20, False, 1.0, True),
    "20 px, any roll, `thorough`": (20, True, 1.0, True),
    "None": (0, False, 1.0, False),
    "None, `thorough`": (0, False, 1.0, True),
}


def clutter() -> np.ndarray:
    photos = (load_picture(getattr(data, name)()).pixels for name in CLUTTER)
    tiles = [cv2.resize(each, (WIDTH // 4, HEIGHT // 2)) for each in photos]
    return np.vstack([np.hstack(tiles[:4]), np.hstack(tiles[4:])])


def scatter(scene: np.ndarray, width_px: int, any_roll: bool, gain: float) -> list[np.ndarray]:
    """Paste a head in each cell, and return their centres."""
    rng, photos = np.random.default_rng(0), photos_in(SHARED / "data/lfw")
    size, centres_px = 2 * width_px, []
    for cell in np.ndindex(WIDTH // CELL_PX, HEIGHT // CELL_PX):
        pixels = load_picture(photos[rng.integers(len(photos))]).pixels
        face, roll_rad = find_main_face(pixels), any_roll * rng.uniform(0, math.tau)
        head = crop(pixels, Square(face.centre_px, 2 * face.width_px, roll_rad), size)
        left, top = corner_px = np.multiply(cell, CELL_PX) + rng.integers(CELL_PX - size, size=2)
        scene[top : top + size, left : left + size] = gain * head
        centres_px.append(corner_px + width_px)
    return centres_px


def main() -> None:
    cv2.setNumThreads(1)
    search_faces(clutter()[:600, :600])
    print("| Faces | Found | Others | Time |\n| --- | --- | --- | --- |")
    for name, (width_px, any_roll, gain, thorough) in CASES.items():
        scene = clutter()
        centres_px = scatter(scene, width_px, any_roll, gain) if width_px else []
        started = time.process_time()
        search = search_faces(scene, thorough=thorough)
        time_s = time.process_time() - started
        places = [each.centre_px for each in search.faces + (search.boxes if thorough else [])]
        found = sum(any(math.dist(at, to) < width_px / 2 for at in places) for to in centres_px)
        print(f"| {name} | {found} of {len(centres_px)} | {len(places) - found} | {time_s:.1f} s |")


if __name__ == "__main__":
    main()
