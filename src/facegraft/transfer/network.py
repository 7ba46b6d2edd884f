"""Ask the trained network what should pass from one person's map to another's."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.face import Texture
from facegraft.perception import weights
from facegraft.perception.onnx_session import open_session
from facegraft.transfer.maps import FaceMap

INPUT_NAMES = "maps", "attitudes", "effort", "hiding"
# Added to the logit of every gate. More gives more likeness, and more of the source's light.
EFFORT, HIDING_EFFORT = 1.0, 5.0
OUTPUT_NAMES = "change", "gates"


@dataclass(frozen=True, eq=False)
class Exchange:
    """The network's answer for two maps. The arrays have their channels first."""

    texture: Texture
    """What the source's map was made from."""
    source: FaceMap
    target: FaceMap
    change: Floats
    """(3, height, width): what to add to the target's log colour."""
    gates: Floats
    """(3, height, width): of the finest detail, the shares of the source and of its mirror image
    that are added, and the share of the target that is taken away."""


def exchange(texture: Texture, source: FaceMap, target: FaceMap, *, hiding: bool) -> Exchange:
    """With `hiding`, it matters most that nothing of the target's person stays."""
    maps, attitudes = np.stack([source.planes, target.planes]), [source.attitude, target.attitude]
    settings = np.array([[HIDING_EFFORT if hiding else EFFORT], [hiding]], np.float32)
    given = maps, np.array(attitudes, np.float32), *settings
    change, gates = _network().run(None, dict(zip(INPUT_NAMES, given, strict=True)))
    return Exchange(texture, source, target, change[0], gates[0])


@cache
def _network() -> Any:
    return open_session(weights.path_of(weights.TRANSFER))
