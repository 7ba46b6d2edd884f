"""A photo as the transfer learns from it: its map, and the crop in which the teacher sees it."""

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.view import broad_normals
from facegraft.model.landmarks import BROWS, INNER_LIPS, LEFT_EYE, OUTER_LIPS, RIGHT_EYE, loop
from facegraft.model.mask import ramp
from facegraft.model.morphable import MorphableModel
from facegraft.model.person import ShapeRegressor
from facegraft.perception.recognition import five_points
from facegraft.perception.segmenter import move_points
from facegraft.pipeline.analyze import Analysis
from facegraft.rendering.rasteriser import rasterise
from facegraft.transfer.maps import MAP_SIZE, face_map, map_coords_px, map_layout

CROP_PX = 150
# Where the lips meet is part of the expression, and this share of it stays as it is.
LIP_LINE_KEPT = 0.7
# Where the teacher expects the eyes, the tip of the nose and the corners of the mouth.
TEMPLATE_PX = np.array([(47.3, 46.4), (99.5, 46.3), (73.0, 76.0), (50.0, 103.0), (97.0, 103.0)])


def example_of(face: Analysis) -> dict[str, Floats]:
    """Arrays for an `Album`."""
    geometry, model = face.geometry, face.geometry.model
    flat = face_map(face.identity.texture, model)
    points_px = five_points(face.landmarks)
    to_crop = cv2.estimateAffinePartial2D(points_px, TEMPLATE_PX, ransacReprojThreshold=1e3)[0]
    zoom = float(np.hypot(*to_crop[0, :2]))
    pixels = face.picture.pixels
    if zoom < 0.8:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom)
    crop = cv2.warpAffine(
        pixels, to_crop, (CROP_PX,) * 2, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )

    vertices = geometry.vertices_px.copy()
    vertices[:, :2] = (move_points(vertices, to_crop) - 0.5) / 2
    fragments = rasterise(vertices, model.triangles, (CROP_PX // 2,) * 2)
    places = fragments.interpolate((map_coords_px(model) + 0.5) / MAP_SIZE * 2 - 1)
    # Beyond the head, the picture moves as the nearest part of the head does.
    nearest = cv2.distanceTransformWithLabels(
        (~fragments.covered).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    return {
        "map": flat.pixels,
        "seen": cv2.convertScaleAbs(flat.seen, alpha=255),
        "pedestal": np.array(flat.pedestal),
        "crop": crop,
        "places": places[fragments.covered][nearest.astype(np.intp) - 1],
        "painted": cv2.convertScaleAbs(fragments.interpolate(1 - _openings(model)), alpha=255),
        "mm_to_crop": to_crop[:, :2] @ geometry.pose.rotation[:2] * geometry.pose.px_per_mm,
        "points_px": move_points(points_px, to_crop),
    }


def map_constants(model: MorphableModel, regressor: ShapeRegressor) -> dict[str, Floats]:
    """What is the same in every map: where its parts lie, and how each trait moves it."""
    layout, (x, y, z) = map_layout(model), model.mean_mm.T
    landmarks_px = model.at_landmarks(map_coords_px(model))

    def drawn(outlines: list[Floats], *, filled: bool, soft_px: float) -> Floats:
        plane = np.zeros(MAP_SIZE[::-1], np.uint8)
        corners = [np.rint(landmarks_px[each] * 16).astype(np.int32) for each in outlines]
        if filled:
            cv2.fillPoly(plane, corners, 255, shift=4)
        else:
            cv2.polylines(plane, corners, False, 255, 1, cv2.LINE_AA, 4)
        plane = cv2.GaussianBlur(plane.astype(np.float32), (0, 0), soft_px)
        return np.asarray((plane + plane[:, ::-1]) / (2 * plane.max()))

    across, down = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in MAP_SIZE)
    inside = ramp(np.minimum.outer(down, across), 0, 8)
    reach = layout.interpolate(model.region("face") * ramp(z, 62, 40)) * inside
    lips = drawn([loop(OUTER_LIPS)], filled=True, soft_px=0.6)
    lip_line = ramp(drawn(list(INNER_LIPS), filled=False, soft_px=1.0), 0.1, 0.6)
    beard = layout.interpolate(ramp(y + 0.25 * np.abs(x), 50, 62) * ramp(y, 25, 40))
    beside_mouth = ramp(np.hypot((np.abs(x) - 35) / 24, (y - 62) / 42), 1.1, 0.7)
    brows_px = landmarks_px[np.ravel(BROWS)]
    brow_line = np.interp(np.arange(MAP_SIZE[0]), *brows_px[brows_px[:, 0].argsort()].T)
    above_brows = ramp(brow_line - np.arange(MAP_SIZE[1])[:, None], 2, 6)
    eyes = LEFT_EYE, RIGHT_EYE
    at_rest = np.zeros(len(model.shape_basis), np.float32)
    moves_mm = [model.vertices(at_rest, None, each) - model.mean_mm for each in regressor.traits_mm]
    half = MAP_SIZE[0] // 2, MAP_SIZE[1] // 2
    return {
        "skin": 1 - layout.interpolate(_openings(model)),
        "reach": cv2.GaussianBlur(reach, (0, 0), 1.5) * (1 - LIP_LINE_KEPT * lip_line),
        # Toward a camera on the side to which the head has turned, and toward one in front.
        "normals": -cv2.GaussianBlur(
            layout.interpolate(broad_normals(model)[:, ::2]), (0, 0), 2
        ).transpose(2, 0, 1),
        "nose": layout.interpolate(ramp(np.hypot(x / 27, (y - 31) / 27), 1.1, 0.75)),
        "inner": layout.interpolate(ramp(np.hypot(x / 70, (y - 28) / 80), 1, 0.6)),
        "folds": np.maximum(layout.interpolate(beside_mouth) * (1 - lips), 0.6 * lips),
        "forehead": cv2.blur(above_brows + above_brows[:, ::-1], (7, 1)) / 2,
        "lips": lips,
        "brows": drawn(list(BROWS), filled=True, soft_px=1.0),
        "lash_line": drawn([eye[0] for eye in eyes], filled=False, soft_px=0.7),
        "lids": drawn(
            [*(eye[0] for eye in eyes), *(loop(eye) for eye in eyes)], filled=False, soft_px=2.5
        ),
        "beard": beard * (1 - lips),
        "trait_moves_mm": np.array(
            [cv2.resize(layout.interpolate(each), half) for each in moves_mm]
        ),
        "template_px": TEMPLATE_PX,
    }


def _openings(model: MorphableModel) -> Floats:
    """(vertices,): 1 on the eyeballs and within the mouth."""
    return np.maximum(model.region("eyeballs"), ramp(model.region("mouth"), 0.8, 1))
