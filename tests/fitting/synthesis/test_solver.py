from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import ExifTags, Image

from facegraft.fitting.synthesis.solver import fit_by_synthesis
from facegraft.media.picture import Picture
from facegraft.model.mask import Mask
from facegraft.model.pose import rotation_from_angles
from facegraft.perception.guided import NAMED_POINTS, landmarks_from_points
from facegraft.pipeline.analyze import analyze
from tests.rendered import SIDE_PX, angle_deg, random_face, render, silhouette_of


@cache
def fitted(seed):
    picture, geometry, phong = random_face(seed)
    return analyze(picture, method="blanz"), geometry, phong


def test_rendered_faces_give_back_their_light_and_pose():
    cases = [fitted(seed) for seed in range(6)]
    lamps = [angle_deg(fit.scene.phong.direction, phong.direction) for fit, _, phong in cases]
    poses = [angle_deg(fit.geometry.pose.rotation, true.pose.rotation) for fit, true, _ in cases]
    assert max(lamps) < 10
    assert np.mean(poses) < 2


def test_the_photo_brings_the_surface_closer_than_landmarks_alone():
    def miss_px(geometry, true):
        face = true.model.region("face") > 0.9
        return np.hypot(*(geometry.vertices_px - true.vertices_px)[face, :2].T).mean()

    for fit, true, _ in map(fitted, range(3)):
        start = analyze(
            fit.picture, face=fit.landmarks, method=replace(fit.method, synthesis=False)
        )
        assert miss_px(fit.geometry, true) < 0.8 * miss_px(start.geometry, true)


def test_what_the_mask_hides_does_not_move_the_fit():
    fit, _, _ = fitted(0)
    shown = np.ones((SIDE_PX, SIDE_PX), np.float32)
    shown[165:215, 90:170] = 0
    results = []
    for colour in [(0, 0, 0), (0, 255, 0)]:
        pixels = fit.picture.pixels.copy()
        pixels[169:211, 94:166] = colour
        mask = Mask(shown * fit.mask.over((0, 0, SIDE_PX, SIDE_PX)), np.eye(2, 3))
        results.append(fit_by_synthesis(Picture(pixels), fit.landmarks, fit.geometry, mask))
    dark, green = results
    assert angle_deg(dark.phong.direction, green.phong.direction) < 1
    assert np.abs(dark.texture - green.texture).max() < 0.2


def test_a_face_that_is_all_hidden_is_fitted_to_its_landmarks():
    fit, true, _ = fitted(0)
    nothing = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    hidden = analyze(fit.picture, face=fit.landmarks, mask=nothing, method="blanz")
    assert angle_deg(hidden.geometry.pose.rotation, true.pose.rotation) < 8
    assert np.isfinite(hidden.light.shading).all()


def test_a_grey_photo_has_no_colour_contrast():
    fit, _, _ = fitted(1)
    grey = analyze(fit.picture.to_pillow().convert("L"), method="blanz")
    assert grey.scene.phong.contrast < 0.1 < 0.7 < fit.scene.phong.contrast


def test_a_close_face_is_found_close_and_a_far_one_far():
    near, far = (
        analyze(random_face(2, distance_mm=mm)[0], method="blanz").geometry.pose.translation_mm[2]
        for mm in (250, 2000)
    )
    assert near == pytest.approx(250, rel=0.25)
    assert far > 3 * near


def test_exif_tells_the_focal_length(tmp_path):
    picture, true, _ = random_face(3, distance_mm=3000)
    exif = Image.Exif()
    focal_mm = round(true.pose.focal_px * 43.27 / np.hypot(SIDE_PX, SIDE_PX))
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = focal_mm
    picture.to_pillow().save(tmp_path / "long.jpg", exif=exif, quality=98)
    told, untold = (
        analyze(each, method="blanz").geometry.pose.focal_px / true.pose.focal_px
        for each in (tmp_path / "long.jpg", picture)
    )
    assert abs(told - 1) < 0.15 < abs(untold - 1)


def test_a_profile_is_fitted_from_five_clicks():
    _, true, phong = random_face(4)
    true = replace(true, pose=replace(true.pose, rotation=rotation_from_angles(85, 5, 0)))
    picture = render(true, replace(phong, azimuth_rad=0.4), np.random.default_rng(0))
    points_px = true.model.at_landmarks(true.vertices_px)
    clicks = {name: points_px[i, :2] for name, i in NAMED_POINTS.items() if "right" not in name}
    landmarks = landmarks_from_points(picture.pixels, clicks)
    assert landmarks.score == 0
    assert abs(landmarks.roll_rad) < 0.3

    fit = analyze(picture, face=landmarks, segmentation=silhouette_of(true), method="blanz")
    midline = (abs(true.model.mean_mm[:, 0]) < 10) & (true.model.region("face") > 0.9)
    assert np.hypot(*(fit.geometry.vertices_px - true.vertices_px)[midline, :2].T).mean() < 1.5
    assert angle_deg(fit.geometry.pose.rotation, true.pose.rotation) < 6


def test_highlights_and_shading_come_out_of_the_texture():
    _, true, phong = random_face(5)
    true = replace(true, pose=replace(true.pose, rotation=np.eye(3)))
    cheeks = (true.model.region("face") > 0.9) & (true.model.region("eyes") == 0)
    cheeks &= (true.model.region("lips") == 0) & (true.model.mean_mm[:, 2] < 10)
    x, y = np.rint(true.vertices_px[cheeks, :2]).astype(int).T
    seen, albedos = [], []
    for azimuth_rad in (-0.9, 0.9):
        light = replace(phong, azimuth_rad=azimuth_rad, gloss=0.25, ambient=np.full(3, 0.35))
        picture = render(true, light, np.random.default_rng(0))
        seen.append(picture.pixels[y, x, 1] + 6.0)
        albedos.append(seen[-1] / analyze(picture, method="blanz").light.tone[cheeks, 1])
    assert np.log(albedos[0] / albedos[1]).std() < 0.4 * np.log(seen[0] / seen[1]).std()
