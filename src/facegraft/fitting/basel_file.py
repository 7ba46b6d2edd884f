"""The HDF5 layout of the Basel Face Model of 2017 and 2019 (Gerig et al. 2018)."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.errors import MissingExtraError, ModelError

MAX_VERTICES = 200_000


@dataclass(frozen=True, eq=False)
class Basel:
    """In the file's own frame. Each basis is (components, vertices, 3), in standard deviations."""

    mean: Floats
    triangles: Indices
    shape_basis: Floats
    expression_basis: Floats
    colour_mean: Floats
    """(vertices, 3), RGB from 0 to 1."""
    colour_basis: Floats
    landmarks: dict[str, int]
    """The vertex of each name."""


def read_basel(path: Path, shapes: int, expressions: int, colours: int) -> Basel:
    """With at most so many of the strongest components of each kind."""
    try:
        import h5py  # type: ignore[import-untyped]
    except ImportError:
        raise MissingExtraError("A Basel Face Model", "mesh") from None
    if not path.is_file():
        raise ModelError(f"{path}: no such file; name the Basel Face Model's .h5")
    try:
        with h5py.File(path, "r") as file:
            if file["shape/model/mean"].size > 3 * MAX_VERTICES:
                raise ValueError(f"it has more than {MAX_VERTICES:,} vertices")
            mean = _finite(file["shape/model/mean"]).reshape(-1, 3)
            triangles = np.array(file["shape/representer/cells"], np.int64).T
            if triangles.shape[1] != 3 or triangles.min() < 0 or triangles.max() >= len(mean):
                raise ValueError("its cells are not triangles of its points")
            return Basel(
                mean=mean + _finite(file["expression/model/mean"]).reshape(mean.shape),
                triangles=triangles,
                shape_basis=_basis(file["shape/model"], shapes, len(mean)),
                expression_basis=_basis(file["expression/model"], expressions, len(mean)),
                colour_mean=_finite(file["color/model/mean"]).reshape(mean.shape),
                colour_basis=_basis(file["color/model"], colours, len(mean)),
                landmarks=_landmarks(file),
            )
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())
        raise ModelError(
            f"{path}: is not a Basel Face Model ({cause}); use the .h5 of 2017 or 2019"
        ) from error


def _finite(values: Any) -> Floats:
    array = np.asarray(values, np.float32)
    if not array.size or not np.isfinite(array).all():
        raise ValueError("an array is empty or holds NaN")
    return array


def _basis(group: Any, count: int, vertices: int) -> Floats:
    """The file has orthonormal columns, and their variances apart."""
    rows = _finite(group["pcaBasis"][:, :count]).T
    spreads = _finite(np.sqrt(group["pcaVariance"][:count]))
    return np.asarray((rows * spreads[:, None]).reshape(len(rows), vertices, 3))


def _landmarks(file: Any) -> dict[str, int]:
    """They are given as places on the reference mesh. Those beyond a mask are left out."""
    points = _finite(file["shape/representer/points"]).T.reshape(
        file["shape/model/mean"].size // 3, 3
    )
    reach = 0.03 * np.ptp(points, axis=0).max()
    places = _places(file["metadata/landmarks"])
    gaps = {name: np.linalg.norm(points - place, axis=1) for name, place in places.items()}
    return {name: int(gap.argmin()) for name, gap in gaps.items() if gap.min() < reach}


def _places(group: Any) -> dict[str, list[float]]:
    """The model of 2019 has JSON, and that of 2017 has lines of `name visibility x y z`."""
    text = np.ravel(group["json" if "json" in group else "text"][()])[0].decode()
    if "json" in group:
        return {mark["id"]: mark["coordinates"] for mark in json.loads(text)}
    rows = filter(None, map(str.split, text.splitlines()))
    return {name: [float(x), float(y), float(z)] for name, _, x, y, z, *_ in rows}
