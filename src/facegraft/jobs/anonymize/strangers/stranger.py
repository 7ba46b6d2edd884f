"""A person who does not exist, sampled from the model (Nirkin et al. 2017, sections 1 and 2)."""

import hashlib
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.fitting.texture import MAP_SIDE_MM, flat_texture
from facegraft.jobs.anonymize.strangers.eyeball import rim_light, rims_on_eyeball_mm, sample_eyeball
from facegraft.jobs.anonymize.strangers.mimicry import unsmiling
from facegraft.jobs.anonymize.strangers.skin import sample_skin, sheen, smile_lines
from facegraft.jobs.anonymize.strangers.skin_map import SkinMap
from facegraft.model.appearance import PEDESTAL
from facegraft.model.face import Identity
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.morphable import default_model

MAP_SIDES = (256, 512, 1024)
SHAPE_SPREAD, SHAPE_LIMIT = 0.85, 1.5
# The choice among these says at most four bits about the old shape. A push away from that shape
# would fool a recogniser better, and hand its negative to anyone who knows the trick.
CANDIDATES = 16
# From the level of the skin in the picture to the strength of its sheen.
SHEEN = (45, 120), (0.24, 0.02)


@dataclass(frozen=True, eq=False)
class Stranger:
    shape: Floats
    skin_seed: int
    tooth_size: float
    _maps: dict[SkinMap, tuple[Floats, Pixels]] = field(default_factory=dict, repr=False)

    def identity(
        self, face: Geometry, light: Light, smile: float, iris_offsets_mm: Floats, gaze: Floats
    ) -> Identity:
        """This person with the eyes and the creases of `face`, which has their shape."""
        model, needed = face.model, MAP_SIDE_MM * face.pose.px_per_mm
        skin_map = SkinMap(next((side for side in MAP_SIDES if side >= needed), MAP_SIDES[-1]))
        log_skin, eyeball = self._drawn(skin_map)
        log_skin = cv2.scaleAdd(smile_lines(skin_map), smile, log_skin)
        shine = float(np.interp(light.shading[:, 1].mean(), *SHEEN))
        skin = cv2.exp(cv2.scaleAdd(sheen(skin_map), shine, log_skin))
        texture = flat_texture(model, cv2.convertScaleAbs(skin, beta=-PEDESTAL))
        # The eyeball lies below the map, and the eyes' own vertices are pointed at it.
        beside = ((0, 0), (0, skin_map.side - eyeball.shape[1]), (0, 0))
        pixels = np.vstack([texture.pixels, np.pad(eyeball, beside, mode="edge")])
        pupil_px = (np.array(eyeball.shape[1::-1]) - 1) / 2 + (0, skin_map.side)
        coords_px, shading = texture.coords_px.copy(), texture.light.shading.copy()
        rims_mm = rims_on_eyeball_mm(face, iris_offsets_mm)
        coords_px[model.eye_rims] = pupil_px + rims_mm * skin_map.px_per_mm
        shading[model.eye_rims] /= rim_light(model.eye_rims.shape[2])[..., None]
        lit = replace(texture.light, shading=shading)
        texture = replace(texture, pixels=pixels, coords_px=coords_px, light=lit, gaze=gaze)
        return Identity(self.shape, texture, synthetic=True)

    def undrawn(self) -> "Stranger":
        """The same person, without the maps that this one holds on to."""
        return replace(self, _maps={})

    def _drawn(self, skin_map: SkinMap) -> tuple[Floats, Pixels]:
        if skin_map not in self._maps:
            for_skin, for_eyes = np.random.default_rng(self.skin_seed).spawn(2)
            eyeball = cv2.convertScaleAbs(sample_eyeball(for_eyes, skin_map.px_per_mm))
            self._maps[skin_map] = sample_skin(for_skin, skin_map), eyeball
        return self._maps[skin_map]


def sample_stranger(*seeds: object, unlike: Floats | None = None) -> Stranger:
    """The person that the seeds' texts stand for. `unlike` is a shape to keep away from."""
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(repr(seeds).encode()).digest()))
    model = default_model()
    shapes = rng.normal(0, SHAPE_SPREAD, (CANDIDATES, len(model.shape_basis)))
    shapes = unsmiling(model, shapes.clip(-SHAPE_LIMIT, SHAPE_LIMIT))
    chosen = 0 if unlike is None else int(np.argmin(_likeness(shapes, unlike)))
    return Stranger(shapes[chosen], int(rng.integers(2**63)), rng.uniform(0.88, 1.1))


def _likeness(shapes: Floats, other: Floats) -> Floats:
    """Whether shapes depart from the mean as `other` does. Distance would favour freaks."""
    model = default_model()
    mean_mm = model.mean_landmarks_mm
    # From the brows to the nose, and the outline: the mouth's line is the expression's.
    counted = (mean_mm[:, 1] < 48) | (np.hypot(mean_mm[:, 0], mean_mm[:, 1] - 64) > 38)
    theirs, *ours = (
        (landmarks_of(model, each) - mean_mm)[counted, :2].ravel() for each in (other, *shapes)
    )
    return np.asarray(ours @ theirs / np.linalg.norm(ours, axis=1))
