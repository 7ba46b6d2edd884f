"""Build the standard portrait of `frontalize`: an aligned average of short-haired sitters.

python -m facegraft.training.portrait LONDON, where LONDON is the Face Research Lab London Set.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import MissingExtraError
from facegraft.jobs.frontalize.photo import BUNDLED_PORTRAIT
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.pipeline.analyze import locate

try:
    from scipy.interpolate import RBFInterpolator
except ImportError as error:
    raise MissingExtraError("Building the portrait", "train") from error

# fmt: off
SITTERS = (
    "008", "012", "017", "018", "019", "022", "024", "029", "031", "032", "036", "042", "043",
    "061", "063", "068", "082", "102", "104", "108", "114", "115", "117", "119", "121", "127",
    "130", "132", "137", "138", "140", "141", "142",
)
# fmt: on
WIDTH_PX, HEIGHT_PX = 512, 640
FACE_WIDTH_PX, FACE_CENTRE_Y_PX = 230, 290
GRID_PX = 8
FLOW_ROUNDS = 3
EDGE_STEEPNESS = 7


def build_portrait(photos: list[Pixels]) -> Pixels:
    """Each photo counts twice, once mirrored, so that the average is frontal and evenly lit."""
    photos = [*photos, *(np.ascontiguousarray(photo[:, ::-1]) for photo in photos)]
    faces = [locate(Picture(photo)) for photo in photos]
    centred = [(face.points_px[:, :2] - face.centre_px) / face.width_px for face in faces]
    mean_px = np.mean(centred, axis=0) * FACE_WIDTH_PX + [(WIDTH_PX - 1) / 2, FACE_CENTRE_Y_PX]
    maps = [_map_onto(face.points_px[:, :2], mean_px) for face in faces]
    # No landmark marks hair, ears or shoulders: optical flow lines those up.
    outside: Floats = np.ones((HEIGHT_PX, WIDTH_PX), np.float32)
    cv2.fillConvexPoly(outside, cv2.convexHull(mean_px.astype(np.int32)), 0)
    outside = cv2.blur(outside, (21, 21))[..., None]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.dstack(np.meshgrid(np.arange(WIDTH_PX), np.arange(HEIGHT_PX))).astype(np.float32)
    for _ in range(FLOW_ROUNDS):
        aligned = list(map(_warped, photos, maps, strict=True))
        average = _grey(np.mean(aligned, axis=0).astype(np.uint8))
        moves = [
            cv2.GaussianBlur(flow.calc(average, _grey(each), np.zeros_like(grid)), (0, 0), 4)
            for each in aligned
        ]
        drift = np.mean(moves, axis=0)
        maps = [
            _warped(m, grid + outside * (move - drift)) for m, move in zip(maps, moves, strict=True)
        ]
    average = _crisp_average(np.array(list(map(_warped, photos, maps, strict=True))), outside)
    average = (average + average[:, ::-1]) / 2
    sharpened = 1.6 * average - 0.6 * cv2.GaussianBlur(average, (0, 0), 1.5)
    return np.asarray(np.rint(sharpened).clip(0, 255), np.uint8)


def _crisp_average(aligned: Pixels, outside: Floats) -> Floats:
    """Where sitters disagree on whether it is skin or shirt, hair or wall, average the majority."""
    darkest, lightest = aligned.min(axis=3, keepdims=True), aligned.max(axis=3, keepdims=True)
    pale = (
        (darkest > 140) & (aligned[..., :1] - aligned[..., 2:].astype(int) < 12) & (lightest > 160)
    )
    share = cv2.GaussianBlur(pale.mean(axis=0), (0, 0), 3)[..., None]
    light, dark = (
        (aligned * side).sum(axis=0) / (side.sum(axis=0) + 1e-6) for side in (pale, ~pale)
    )
    # Necklines differ too much to average: the highest ones make a plain collar.
    majority = np.interp(np.arange(HEIGHT_PX), [0.72 * HEIGHT_PX, 0.85 * HEIGHT_PX], [0.5, 0.15])
    crisp = dark + np.clip((share - majority[:, None, None]) * EDGE_STEEPNESS + 0.5, 0, 1) * (
        light - dark
    )
    plain = aligned.mean(axis=0)
    return np.asarray(plain + outside * (crisp - plain))


def _map_onto(own_px: Floats, mean_px: Floats) -> Floats:
    """For each pixel of the portrait, its place in a photo. Far from the face it is only scaled."""
    scale = np.linalg.norm(own_px.std(axis=0)) / np.linalg.norm(mean_px.std(axis=0))
    frame = np.array([[x, y] for x in (0, WIDTH_PX / 2, WIDTH_PX) for y in (0, HEIGHT_PX)])
    own_frame = (frame - mean_px.mean(axis=0)) * scale + own_px.mean(axis=0)
    spline = RBFInterpolator(
        np.vstack([mean_px, frame]), np.vstack([own_px, own_frame]), smoothing=30
    )
    x, y = ((np.arange(side // GRID_PX) + 0.5) * GRID_PX - 0.5 for side in (WIDTH_PX, HEIGHT_PX))
    cells = np.dstack(np.meshgrid(x, y))
    coarse = spline(cells.reshape(-1, 2)).reshape(cells.shape).astype(np.float32)
    return np.asarray(cv2.resize(coarse, (WIDTH_PX, HEIGHT_PX)))


def _warped(image: Pixels, places_px: Floats) -> Pixels:
    return np.asarray(
        cv2.remap(image, places_px, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def _grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder that holds neutral_front")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_PORTRAIT)
    arguments = parser.parse_args()
    paths = (arguments.london / "neutral_front" / f"{sitter}.jpg" for sitter in SITTERS)
    Picture(build_portrait([load_picture(path).pixels for path in paths])).save(arguments.output)


if __name__ == "__main__":
    main()
