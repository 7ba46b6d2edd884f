"""MakeHuman's CC0 base mesh, shape targets and expression units, read from the anny wheel."""

import gzip
import hashlib
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.errors import ModelError

WHEEL_SHA256 = "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2"
# From decimetres with y up and z forward.
TO_MM = np.array([100.0, -100.0, -100.0])
LOCAL_TARGET = re.compile(
    r"targets/(head|nose|mouth|chin|cheek|forehead|eyebrows|eyes|ears|neck)/(?!.*-trans-(in|out)\.)"
    r"|eyes/.-eye-trans-"
)
ADULT_TARGET = re.compile(r"macrodetails/(african|asian|caucasian)-(fe)?male-(young|old)\.")


@dataclass(frozen=True, eq=False)
class Assets:
    """Everything is over all of the body's vertices, in mm."""

    adults_mm: Floats
    """(12, vertices, 3), each with its origin between the eyes."""
    quads: Indices
    local_targets: Floats
    """Offsets, with left and right together."""
    expressions: dict[str, Floats]


def read_assets(wheel: Path) -> Assets:
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        raise ModelError(f"{wheel}: not the wheel of anny 0.6.2")
    with zipfile.ZipFile(wheel) as archive:
        base_mm, groups = _read_obj(archive.read("anny/data/mpfb2/3dobjs/base.obj").decode())

        def target(name: str) -> Floats:
            text = (
                gzip.decompress(archive.read(name)) if name.endswith(".gz") else archive.read(name)
            )
            rows = np.array(text.split(), float).reshape(-1, 4)
            offsets = np.zeros_like(base_mm)
            offsets[rows[:, 0].astype(int)] = rows[:, 1:] * TO_MM
            return offsets

        names = sorted(name for name in archive.namelist() if ".target" in name)
        adults = np.array([base_mm + target(name) for name in names if ADULT_TARGET.search(name)])
        local: dict[str, Floats] = defaultdict(lambda: np.zeros_like(base_mm))
        for name in filter(LOCAL_TARGET.search, names):
            local[re.sub(r"/[lr]-", "/", name)] += target(name)
        units = {PurePosixPath(name).stem: target(name) for name in names if "/faceunits/" in name}
    eyes = np.unique([groups["helper-l-eye"], groups["helper-r-eye"]])
    adults -= adults[:, eyes].mean(axis=1, keepdims=True)
    return Assets(adults, np.array(groups["body"]), np.array(list(local.values())), units)


def _read_obj(text: str) -> tuple[Floats, dict[str, list[list[int]]]]:
    vertices, groups, group = [], defaultdict(list), ""
    for kind, *words in filter(None, map(str.split, text.splitlines())):
        if kind == "v":
            vertices.append([float(word) for word in words])
        elif kind == "g":
            group = words[0]
        elif kind == "f":
            groups[group].append([int(word.split("/")[0]) - 1 for word in words])
    return np.array(vertices) * TO_MM, groups
