"""Split a photo into who is in it and how it was taken."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.occluders import find_occluders
from facegraft.errors import InputError, NoFaceError, naming
from facegraft.fitting.geometry import fit_geometry, posed_landmarks
from facegraft.fitting.light import even_light, fit_light
from facegraft.fitting.masking import hairless, with_ears_and_neck, without, without_parts
from facegraft.fitting.spectacles import Spectacles, find_spectacles, without_spectacles
from facegraft.fitting.texture import extract_texture, head_box, sure_part
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_method, surface_masks
from facegraft.model.face import Expression, Identity, Scene, Texture
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import Landmarks
from facegraft.model.light import Light
from facegraft.model.mask import Mask, box_around, within
from facegraft.model.morphable import MorphableModel
from facegraft.model.person import shape_regressor
from facegraft.model.phong import Phong
from facegraft.model.segmentation import FACE_PARTS, Part, Segmentation
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.perception.hidden_face import find_hidden_face
from facegraft.perception.profiles import has_strayed
from facegraft.perception.segmenter import segment

# A step of synthesis takes longer than a whole swap, so only heads turned this far get one. A
# narrower face than this gains nothing by it.
TURNED_DEG, TURNED_FROM_WIDTH_PX = 32, 115
ONE_STEP = ((2.0, 1),)
LEAST_SEEN_SHARE, LEAST_MASKED_SHARE = 0.4, 0.02

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """One face of one picture. Light, texture and occluders are worked out when first used."""

    picture: Picture
    landmarks: Landmarks
    geometry: Geometry
    segmentation: Segmentation | None
    method: Method = AUTO
    own_mask: Mask | None = None
    own_light: Light | None = None
    hair: Mask | None = None
    covered: tuple[str, ...] = ()
    landmark_fit: Geometry | None = None
    """The fit to the landmarks alone, where `geometry` was refined further."""

    def __repr__(self) -> str:
        pose, (x, y) = self.geometry.pose, self.landmarks.centre_px
        return (
            f"<Analysis of {self.picture.name!r}: a face {self.landmarks.width_px:.0f} px wide"
            f" at ({x:.0f}, {y:.0f}), yaw {pose.yaw_deg:.0f}, pitch {pose.pitch_deg:.0f}>"
        )

    def _repr_png_(self) -> bytes:
        """A notebook shows the face with its mask and its fitted landmarks."""
        from facegraft.pipeline.preview import preview_png

        return preview_png(self.picture.pixels, self.geometry, self.mask)

    @cached_property
    def mask(self) -> Mask:
        """Where the face is not covered."""
        if self.own_mask:
            return self.own_mask
        if self.segmentation:
            mask = Mask.of_parts(self.segmentation, FACE_PARTS)
            return without(mask, self.hair) if self.hair else mask
        return _whole(self.picture)

    @cached_property
    def light(self) -> Light:
        if self.own_light:
            return self.own_light
        if self.method.light == "none":
            return even_light()
        if self._phong_light:
            return self._phong_light[0]
        return fit_light(self.picture.pixels, self.geometry, self._confidence)

    @cached_property
    def identity(self) -> Identity:
        texture = self._without_spectacles(self._texture)
        return Identity(self.geometry.shape, texture, shape_regressor().traits(*self._seen_shape))

    @cached_property
    def expression(self) -> Expression:
        geometry = self.geometry
        patches = self._texture if self.method.patches else None
        return Expression(
            geometry.expression, geometry.residual_mm, geometry.shape, self._texture.gaze, patches
        )

    @cached_property
    def scene(self) -> Scene:
        segmentation = None if self.own_mask else self.segmentation
        phong = self._phong_light[1] if self._phong_light else None
        picture, geometry, occluders = self.picture, self.geometry, None
        if segmentation and self.method.complete:
            occluders = find_occluders(picture.pixels, geometry, segmentation, self.spectacles)
        return Scene(
            picture,
            geometry,
            self.identity,
            self.light,
            self.mask,
            segmentation,
            self.hair,
            phong,
            occluders,
        )

    @cached_property
    def spectacles(self) -> Spectacles | None:
        """None if the face wears none, or if the method or the user's own mask leaves them be."""
        if self.own_mask or not self.segmentation or not self.method.complete:
            return None
        return find_spectacles(self.picture.pixels, self.geometry, self.segmentation)

    @cached_property
    def _phong_light(self) -> tuple[Light, Phong] | None:
        if self.own_light or self.method.light != "phong":
            return None
        from facegraft.fitting.synthesis.lighting import fit_phong_light

        return fit_phong_light(self.picture, self.geometry, self._confidence)

    @cached_property
    def _confidence(self) -> Mask:
        return self._sure_of(self.mask)

    def _sure_of(self, mask: Mask) -> Mask:
        if self.method.surface == "head" and self.segmentation and not self.own_mask:
            mask = with_ears_and_neck(mask, self.segmentation, self.geometry)
        mask = without_parts(mask, self.geometry, self.covered)
        return sure_part(mask, self.geometry.pose.px_per_mm) if self.method.complete else mask

    def _without_spectacles(self, texture: Texture) -> Texture:
        spectacles = self.spectacles
        if spectacles is None or self.segmentation is None:
            return texture
        band = Mask.of_parts(self.segmentation, [Part.SPECTACLES])
        box = head_box(self.picture, self.geometry)
        sure = self._sure_of(replace(band, values=band.values + self.mask.values))
        return without_spectacles(replace(texture, confidence=sure.within(box)), box, spectacles)

    @cached_property
    def _seen_shape(self) -> tuple[Floats, float, float]:
        fit = self.landmark_fit or self.geometry
        return posed_landmarks(fit), fit.pose.yaw_deg, fit.pose.pitch_deg

    @cached_property
    def _texture(self) -> Texture:
        attitude = shape_regressor().attitude(*self._seen_shape)
        return extract_texture(
            self.picture, self.landmarks, self.geometry, self.light, self._confidence, attitude
        )


def analyze(
    picture: PictureLike,
    *,
    face: int | Landmarks | None = None,
    method: Method | str = AUTO,
    mask: PictureLike | None = None,
    hair_mask: PictureLike | None = None,
    covered: Iterable[str] = (),
    model: MorphableModel | None = None,
    geometry: Geometry | None = None,
    segmentation: Segmentation | None = None,
    light: Light | None = None,
) -> Analysis:
    """Locate a face, fit its geometry, segment it, fit its light and take its texture.

    `face` is a number from 1, left to right, and by default the main face. `mask` is white where
    the face is uncovered, and `hair_mask` where hair lies in front of it. No texture is taken from
    the `covered` parts, "fringe" and "ears". A stage whose result is given is not run.
    """
    picture, method = load_picture(picture), as_method(method)
    drawn = None if mask is None else load_mask(mask, shape=picture.pixels.shape[:2])
    landmarks = face if isinstance(face, Landmarks) else locate(picture, face)
    fitted_here = geometry is None
    geometry = geometry or fit_geometry(landmarks, method=method, model=model)
    if segmentation is None and method.segment and drawn is None:
        segmentation = _segmented(picture, landmarks)
    own_mask = None if drawn is None else _around_head(drawn, geometry)
    if own_mask and own_mask.at(landmarks.points_px).mean() < LEAST_MASKED_SHARE:
        _log.warning("%s: its mask hides all of a face; white marks the face", picture.name)
    hair = None
    if hair_mask is not None:
        hair = _around_head(load_mask(hair_mask, shape=picture.pixels.shape[:2]), geometry)
        own_mask = own_mask and without(own_mask, hair)
        segmentation = segmentation and hairless(segmentation, geometry)
    covered = surface_masks(covered)
    analysis = Analysis(
        picture, landmarks, geometry, segmentation, method, own_mask, light, hair, covered
    )
    turned = method.refine_turned and abs(geometry.pose.yaw_deg) > TURNED_DEG
    turned = turned and landmarks.width_px >= TURNED_FROM_WIDTH_PX
    return _synthesised(analysis) if fitted_here and (method.synthesis or turned) else analysis


def _segmented(picture: Picture, landmarks: Landmarks) -> Segmentation | None:
    """None where clicks alone place a face that the segmenter cannot see, as in a drawing."""
    segmentation = segment(picture.pixels, landmarks)
    if landmarks.score == 0:
        seen = Mask.of_parts(segmentation, FACE_PARTS).at(landmarks.points_px)
        return segmentation if seen.mean() > LEAST_SEEN_SHARE else None
    return segmentation


def _synthesised(start: Analysis) -> Analysis:
    from facegraft.fitting.synthesis.pinning import pin_openings
    from facegraft.fitting.synthesis.solver import fit_by_synthesis

    # Without its hair, the segmentation no longer tells an occluded edge from a contour.
    outline = None if start.hair or not start.method.synthesis else start.segmentation
    stages = None if start.method.synthesis else ONE_STEP
    geometry = fit_by_synthesis(
        start.picture, start.landmarks, start.geometry, start._confidence, outline, stages=stages
    ).geometry
    geometry = pin_openings(geometry, start.landmarks) if start.method.pin else geometry
    return replace(start, geometry=geometry, landmark_fit=start.geometry)


def locate(picture: Picture, number: int | None = None) -> Landmarks:
    """The face of that number, or the main one."""
    if number is None:
        landmarks = find_main_face(picture.pixels) or find_hidden_face(picture.pixels)
    else:
        landmarks = numbered(locate_all(picture), number, picture.name)
    if landmarks is None:
        raise _no_face(picture)
    if has_strayed(picture.pixels, landmarks):
        raise NoFaceError(
            f"{picture.name}: the face is in profile and cannot be fitted;"
            " give its points, as with --target-points, or click them in the studio"
        )
    return landmarks


def locate_all(picture: Picture) -> list[Landmarks]:
    """Every face, left to right. There is at least one."""
    with naming(picture.name):
        faces = find_faces(picture.pixels)
    if not faces:
        raise _no_face(picture)
    return faces


def numbered[Face](faces: list[Face], number: int, name: str) -> Face:
    if not isinstance(number, Integral):
        raise InputError(f"{name}: {number!r} is no face; give a number from 1, or its landmarks")
    if not 1 <= number <= len(faces):
        there = "only face 1" if len(faces) == 1 else f"faces 1 to {len(faces)}"
        raise NoFaceError(f"{name}: has no face {number}, {there}; `facegraft faces` lists them")
    return faces[number - 1]


def _no_face(picture: Picture) -> NoFaceError:
    return NoFaceError(f"{picture.name}: no face found; use a picture that shows one clearly")


def _around_head(drawn: Pixels, geometry: Geometry) -> Mask:
    box = box_around(geometry.vertices_px, 30 * geometry.pose.px_per_mm, drawn.shape)
    values = np.pad(drawn[within(box)], 1, mode="edge") / np.float32(255)
    return Mask(values, np.array([[1.0, 0, 1 - box[0]], [0, 1, 1 - box[1]]]))


def _whole(picture: Picture, cells: int = 64) -> Mask:
    height, width = picture.pixels.shape[:2]
    to_cells = np.array([[(cells - 3) / width, 0, 1], [0, (cells - 3) / height, 1]])
    return Mask(np.ones((cells, cells), np.float32), to_cells)
