"""The settings of the one pipeline, and the presets that the papers correspond to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from facegraft.errors import InputError


@dataclass(frozen=True)
class Method:
    """How photos are analysed and faces composed. The defaults are the `auto` preset."""

    name: str = "auto"
    shape: Literal["generic", "target", "source"] = "source"
    """Whose 3D shape the new face is drawn on."""
    segment: bool = True
    """Mask with the segmenter; otherwise all of the model's face is exchanged."""
    pin: bool = True
    """Bend the fitted mesh to meet the landmarks exactly."""
    synthesis: bool = False
    """Refine the fit by analysis by synthesis."""
    refine_turned: bool = True
    """Give a head that is turned far one step of that, since its landmarks are loose."""
    light: Literal["none", "phong", "field"] = "field"
    """How light is taken out of the source and put on the new face."""
    complete: bool = True
    """Fill what the source hides from its mirror side, then from the model."""
    patches: bool = True
    """Keep the mouth interior and the gaze of the expression."""
    surface: Literal["face", "head"] = "face"
    """The face alone, or with ears, forehead and upper neck."""
    background: Literal["keep", "warp", "reflect"] = "warp"
    """How the picture meets a face of another outline."""
    blend: Literal["gradient", "alpha"] = "gradient"
    match_detail: bool = True
    """Give the new face the target's sharpness and grain."""
    expression: Literal["target", "source"] = "target"
    region: Literal["face", "eyes"] = "face"
    skin: Literal["target", "source"] = "target"
    model: Path | None = None
    """A Basel Face Model's `.h5` file, in place of the bundled morphable model."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", self.model and Path(self.model))


AUTO = Method()
NIRKIN = Method(
    name="nirkin",
    shape="target",
    pin=False,
    refine_turned=False,
    light="none",
    complete=False,
    patches=False,
    background="keep",
    match_detail=False,
)
BLANZ = Method(
    name="blanz",
    synthesis=True,
    light="phong",
    surface="head",
    background="reflect",
    blend="alpha",
    match_detail=False,
)
PRESETS = {method.name: method for method in (AUTO, NIRKIN, BLANZ)}

SURFACE_MASKS = ("fringe", "ears")
"""The parts of the surface that a user may call covered in a source (Blanz et al. 2004, 5.2)."""

# Nirkin et al. 2017, tables 2 and 3.
ABLATIONS = (
    replace(NIRKIN, name="Generic", shape="generic", segment=False),
    replace(NIRKIN, name="Est. 3D", segment=False),
    replace(NIRKIN, name="Seg.", shape="generic"),
    replace(NIRKIN, name="Est. 3D + Seg."),
)


def surface_masks(names: Iterable[str]) -> tuple[str, ...]:
    """The names, checked. A single one may be given bare."""
    chosen = (names,) if isinstance(names, str) else tuple(names)
    for name in chosen:
        if name not in SURFACE_MASKS:
            raise InputError(f"no surface mask is called {name!r}: use {', '.join(SURFACE_MASKS)}")
    return chosen


def as_method(method: Method | str) -> Method:
    """The settings themselves, or the preset of that name."""
    if isinstance(method, Method):
        return method
    if method not in PRESETS:
        raise InputError(f"there is no method {method!r}: choose from {', '.join(PRESETS)}")
    return PRESETS[method]


def as_relighting(method: Method | str) -> Method:
    """As `as_method`, for a job that is of no use with the photo's light still on the face."""
    method = as_method(method)
    if method.light == "none":
        raise InputError(f"the method {method.name!r} takes no light out; use auto or blanz")
    return method
