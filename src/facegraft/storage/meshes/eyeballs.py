"""Two spheres behind the lids, in the colours of the person's own eyes.

A photo shows only the part of an eye between the lids, with their shadow and the lamp's reflection.
An eye that can turn needs a whole iris, so it is drawn, in the colours that the photo shows.
"""

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.model.morphable import MorphableModel
from facegraft.storage.meshes.surface import Surface

RADIUS_IN_WIDTHS = 0.51
"""Of the opening, from corner to corner."""
CLEARANCE_MM = 0.3
CENTRE_BELOW_UPPER_LID = 0.4
"""As a share of the opening's height, since the upper lid covers more of the iris."""
PUPIL, IRIS = 0.15, 0.44
"""Their radii, in radii of the eyeball."""
TURN_DEG = {"Left": 25, "Right": -25, "Up": 20, "Down": -25}
"""At the full strength of a unit, toward the person's own left, right, up or down."""
RINGS, SECTORS, TEXTURE_PX = 16, 24, 512


def fit_spheres(model: MorphableModel, head: Surface) -> tuple[Floats, Floats]:
    """The (2, 3) centres and (2,) radii. Each is as far forward as lets the lids close over it."""
    rims = head.vertices_mm[model.eye_rims]
    radii = RADIUS_IN_WIDTHS * np.linalg.norm(rims[:, 0, -1] - rims[:, 0, 0], axis=1)
    x = rims[:, 0, [0, -1], 0].mean(axis=1)
    top, bottom = rims[:, 0, :, 1].min(axis=1), rims[:, 1, :, 1].max(axis=1)
    xy = np.column_stack([x, top + CENTRE_BELOW_UPPER_LID * (bottom - top)])
    lids = model.region("lids") > 0
    moves = np.multiply.outer(np.linspace(0, 1, 5), head.units_mm[:, lids])
    places = (head.vertices_mm[lids] + moves).reshape(-1, 3)
    depths = []
    for centre, radius in zip(xy, radii + CLEARANCE_MM, strict=True):
        squares = radius**2 - ((places[:, :2] - centre) ** 2).sum(axis=1)
        depths.append((places[squares > 0, 2] + np.sqrt(squares[squares > 0])).max())
    return np.column_stack([xy, depths]), radii


def eyeballs(model: MorphableModel, head: Surface, centres_mm: Floats, radii_mm: Floats) -> Surface:
    """Both, looking ahead. The `eyeLook` units turn them."""
    sphere, uv, triangles = _unit_sphere()
    balls = radii_mm[:, None, None] * sphere
    units = np.zeros((len(model.expression_names), *balls.shape), np.float32)
    names = model.expression_names.tolist()
    # The units name the person's own sides, so "Left" is the eye on the picture's right.
    for side, (eye, inward) in enumerate([("Right", "Left"), ("Left", "Right")]):
        for look, way in ("In", inward), ("Out", eye), ("Up", "Up"), ("Down", "Down"):
            axis = np.array([-1.0, 0, 0] if look in ("Up", "Down") else [0, -1.0, 0])
            rotation = cv2.Rodrigues(np.radians(TURN_DEG[way]) * axis)[0]
            units[names.index(f"eyeLook{look}{eye}"), side] = balls[side] @ (rotation - np.eye(3)).T
    return Surface(
        name="eyeballs",
        vertices_mm=(balls + centres_mm[:, None]).reshape(-1, 3),
        triangles=np.concatenate([triangles, triangles + len(sphere)]),
        uv=np.tile(uv, (2, 1)),
        units_mm=units.reshape(len(units), -1, 3),
        albedo=_drawn_eye(*_colours(model, head, centres_mm, radii_mm)),
        roughness=0.15,
    )


def _unit_sphere() -> tuple[Floats, Floats, Indices]:
    """Its poles are the pupil and the back. In `uv`, the radius is the angle from the pupil."""
    ring, sector = np.divmod(np.arange(SECTORS * (RINGS - 1)), SECTORS)
    polar = np.pi * np.concatenate([(ring + 1) / RINGS, [0, 1]])
    around = 2 * np.pi * np.concatenate([sector / SECTORS, [0, 0]])
    outward = np.column_stack([np.cos(around), np.sin(around)])
    points = np.column_stack([outward * np.sin(polar)[:, None], -np.cos(polar)])
    # The back pole would be the whole rim of the map, and takes one point of it.
    uv = 0.5 + outward * np.minimum(polar / np.pi, 0.5)[:, None]
    grid = np.arange(len(ring)).reshape(-1, SECTORS)
    grid = np.vstack([np.full(SECTORS, len(ring)), grid, np.full(SECTORS, len(ring) + 1)])
    beside = np.roll(grid, -1, axis=1)
    halves = [(grid[1:-1], beside[1:-1], grid[2:]), (beside[:-2], beside[1:-1], grid[1:-1])]
    return points, uv, np.concatenate([np.stack(half, axis=-1).reshape(-1, 3) for half in halves])


def _colours(
    model: MorphableModel, head: Surface, centres_mm: Floats, radii_mm: Floats
) -> tuple[Floats, Floats]:
    """Those of the iris and of the white, from between the lids in the head's albedo."""

    def between_lids(per_vertex: Floats) -> Floats:
        upper, lower = per_vertex[model.eye_rims].swapaxes(0, 1)
        rows = np.linspace(upper, lower, 12)[2:-2]
        return np.linspace(rows[:, :, :-1], rows[:, :, 1:], 4, endpoint=False).swapaxes(0, 2)

    x, y = np.moveaxis((between_lids(head.uv) * head.albedo.shape[1::-1]).astype(int), -1, 0)
    colours = head.albedo[y.clip(0, len(head.albedo) - 1), x.clip(0, head.albedo.shape[1] - 1)]
    offsets = between_lids(head.vertices_mm).reshape(2, -1, 3) - centres_mm[:, None]
    radius = np.hypot(offsets[..., 0], offsets[..., 1]).ravel() / radii_mm.mean()
    colours = colours.reshape(-1, 3)
    iris = np.median(colours[(radius > 1.4 * PUPIL) & (radius < 0.85 * IRIS)], axis=0)
    # Most of the white lies in the shade of the lids, which a renderer casts again.
    return iris, np.percentile(colours[(radius > 1.1 * IRIS) & (radius < 0.8)], 90, axis=0)


def _drawn_eye(iris: Floats, white: Floats) -> Pixels:
    x, y = np.meshgrid(*[(np.arange(TEXTURE_PX) + 0.5) / TEXTURE_PX - 0.5] * 2)
    radius = np.sin(np.minimum(np.hypot(x, y), 0.5) * np.pi)
    strands = np.random.default_rng(0).normal(1, 0.15, 120)
    fibres = np.interp(np.arctan2(y, x), np.linspace(-np.pi, np.pi, len(strands)), strands)
    shade = np.interp(radius, [0.85 * PUPIL, 1.15 * PUPIL, 0.8 * IRIS, IRIS], [0.1, 1.15, 1, 0.6])
    is_white = np.interp(radius, [0.95 * IRIS, 1.08 * IRIS], [0, 1])[..., None]
    colours = (1 - is_white) * (shade * fibres)[..., None] * iris + is_white * white
    return np.asarray(colours.clip(0, 255), np.uint8)
