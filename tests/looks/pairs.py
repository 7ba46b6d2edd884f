"""Fixed pairs of real photos, and measures of their swaps that do not depend on the method."""

from functools import cache

import cv2
import numpy as np

from facegraft import AUTO, analyze, load_picture, swap
from facegraft.evaluation.appearance import light_error
from facegraft.model.landmarks import OUTLINE
from facegraft.model.mask import hull
from facegraft.perception.recognition import load_recognizer
from facegraft.pipeline.analyze import locate


def london(source_view, target_view, *pairs):
    return [(f"london/{source_view}/{a:03}", f"london/{target_view}/{b:03}") for a, b in pairs]


FRONT, SMILE = "neutral_front", "smiling_front"
LEFT, RIGHT = "neutral_left_3quarter", "neutral_right_3quarter"
GROUPS = {
    "turns": [
        *london(LEFT, FRONT, (1, 2), (42, 43)),
        *london(FRONT, RIGHT, (4, 8), (30, 34)),
        *london(RIGHT, LEFT, (7, 9), (12, 17)),
    ],
    "skin tones": london(FRONT, FRONT, (44, 18), (18, 61), (25, 3), (11, 99), (24, 82), (126, 64)),
    "smiles": [
        *london(SMILE, FRONT, (13, 14), (22, 26), (62, 87)),
        *london(FRONT, SMILE, (19, 20), (29, 31), (96, 114)),
    ],
    "portraits": [
        (f"portraits/images/{n:03}", f"portraits/images/{n + 1:03}") for n in range(20, 32, 2)
    ],
    "occluders": london(FRONT, FRONT, (32, 6), (36, 37), (41, 63), (67, 70), (83, 86), (137, 142)),
}
# Where an object is pasted on each of the occluded targets: lips, cheeks, jaws and chin.
OBJECT_LANDMARKS = 13, 205, 425, 172, 397, 199
KEPT_LEVELS = 8


@cache
def measure(shared, group, method=AUTO):
    """A list of values for each measure, with one for each pair."""
    rows = []
    for number, names in enumerate(GROUPS[group]):
        source, target = (load_picture(shared / f"data/{name}.jpg") for name in names)
        face, pixels, row = locate(target), target.pixels, {}
        if group == "occluders":
            pixels, covered = with_object(shared, pixels, face, number)
        result = swap(analyze(source, method=method), pixels, method=method)
        new, own, other = (embedding(shared, picture) for picture in (result, source, target))
        row["likeness"], row["margin"] = new @ own, new @ (own - other)
        row["light"] = light_error(pixels, result.pixels, face)
        row["seam"] = seam(pixels, result.pixels, face)
        if group == "occluders":
            change = cv2.absdiff(result.pixels, pixels).max(axis=2)
            row["kept"] = (change[covered] <= KEPT_LEVELS).mean()
        rows.append(row)
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def embedding(shared, picture):
    judge = load_recognizer(shared / "judge/mobilefacenet.onnx")
    return judge.embed(picture.pixels, locate(picture))


def seam(target, result, face):
    """The mean difference in blurred L*a*b*, along a band just inside the face's outline."""
    outline = face.points_px[np.ravel(OUTLINE), :2]
    centre = outline.mean(axis=0)
    outer, inner = (hull(centre + s * (outline - centre), target.shape) for s in (0.92, 0.82))
    before, after = (cv2.cvtColor(p / np.float32(255), cv2.COLOR_RGB2Lab) for p in (target, result))
    change = cv2.GaussianBlur(after - before, (0, 0), face.width_px / 50)
    return np.linalg.norm(change[outer > inner], axis=1).mean()


def with_object(shared, pixels, face, number):
    """The photo with an everyday thing pasted on its lower face, and where that is opaque."""
    thing = load_picture(shared / f"data/objects/{3 * number + 1:02}.png")
    scale = 0.55 * face.width_px / max(thing.alpha.shape)
    centre_px = face.points_px[OBJECT_LANDMARKS[number], :2]
    corner_px = centre_px - scale * np.array(thing.alpha.shape[::-1]) / 2
    placing = np.column_stack([scale * np.eye(2), corner_px])
    colours, alpha = (
        cv2.warpAffine(each, placing, pixels.shape[1::-1]) for each in (thing.pixels, thing.alpha)
    )
    share = alpha / np.float32(255)
    return cv2.blendLinear(colours, pixels, share, 1 - share), alpha == 255
