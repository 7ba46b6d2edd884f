"""What skin looks like, and how light and people change it, on the morphable model's surface."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.model.morphable import MorphableModel

BUNDLED_APPEARANCE = Path(__file__).parent / "data" / "appearance.npz"
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# Added to levels before they are divided or their logarithm is taken, to calm noise near black.
PEDESTAL = 6.0


@dataclass(frozen=True, eq=False)
class Appearance:
    """log(colour + PEDESTAL) = probe_log + light @ light_basis + pigment @ pigment_basis."""

    albedo: Pixels
    """(n, n, 3) uint8: the mean face in even light, laid out by the model's `uv`."""
    skin: Floats
    """(3,): the level of its plain skin."""
    tint: Floats
    """(vertices, 3): its hue over that of plain skin, with the same luma."""
    probes: Indices
    """The vertices at which a photo's colour is read."""
    probe_log: Floats
    """(probes, 3): what they read on average."""
    usual_pigment: Floats
    """(vertices,): the log of how an average photo differs from `albedo`."""
    light_basis: Floats
    """(k, vertices): how shading varies between photos of one person. The first is constant."""
    pigment_basis: Floats
    """(k, vertices): how brows, beard and lips vary between people."""


def save_appearance(appearance: Appearance, albedo_basis: Floats, path: Path) -> None:
    arrays = {field.name: getattr(appearance, field.name) for field in fields(appearance)}
    np.savez_compressed(path, albedo_basis=albedo_basis.astype(np.float16), **arrays)


@cache
def default_appearance() -> Appearance:
    with np.load(BUNDLED_APPEARANCE) as stored:
        return Appearance(**{field.name: stored[field.name] for field in fields(Appearance)})


def mean_albedo(model: MorphableModel) -> Pixels:
    return model.own_albedo[0] if model.own_albedo else default_appearance().albedo


def texture_basis(model: MorphableModel) -> Floats:
    return model.own_albedo[1] if model.own_albedo else albedo_basis()


@cache
def albedo_basis() -> Floats:
    """(k, n, n, 3): the texture model, as standard deviations of log(albedo + PEDESTAL)."""
    with np.load(BUNDLED_APPEARANCE) as stored:
        return np.asarray(stored["albedo_basis"], np.float32)
