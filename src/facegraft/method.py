"""The settings of the one pipeline, and the presets that the papers correspond to."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from facegraft.errors import InputError

Whose = Literal["target", "source"]
Region = Literal["face", "eyes", "mouth"]


@dataclass(frozen=True, kw_only=True)
class AnalysisSettings:
    """What `analyze` depends on. A face that is already analysed keeps the fit that these gave."""

    shape: Literal["generic", "target", "source"] = "source"
    """Whose 3D shape the new face is drawn on. With "generic", no shape is fitted."""
    segment: bool = True
    """Mask with the segmenter; otherwise all of the model's face is exchanged."""
    pin: bool = True
    """Bend the fitted mesh to meet the landmarks exactly."""
    synthesis: bool = False
    """Refine the fit by analysis by synthesis."""
    refine_turned: bool = True
    """Give a head that is turned far one step of synthesis, since its landmarks are loose."""
    light: Literal["none", "phong", "field"] = "field"
    """How light is taken out of the source and put on the new face."""
    complete: bool = True
    """Fill what the source hides from its mirror side, then from the model."""
    patches: bool = True
    """Keep the mouth interior and the gaze of the expression."""
    surface: Literal["face", "head"] = "face"
    """The face alone, or with ears, forehead and upper neck."""
    model: Path | None = None
    """A Basel Face Model's `.h5` file, in place of the bundled morphable model."""


@dataclass(frozen=True, kw_only=True)
class CompositionSettings:
    """What only `compose` depends on, so a change needs no new analysis."""

    transfer: Literal["learned", "relit"] = "learned"
    """Whether a network changes the target's own pixels, or the source's texture is relit.

    The network needs the target's expression and the whole face. Otherwise the texture is relit.
    """
    background: Literal["keep", "warp", "reflect"] = "warp"
    """How the picture meets a face of another outline."""
    blend: Literal["gradient", "alpha"] = "gradient"
    """Whether the new face's colour is matched to the skin along its edge, or only faded in."""
    match_detail: bool = True
    """Give the new face the target's sharpness and grain."""
    expression: Whose = "target"
    region: Region = "face"
    """The eyes or the mouth alone come with the source's expression."""
    skin: Whose = "target"
    """Whose complexion the new face has."""
    strength: float = 1.0
    """From 0 for the target's shape and skin to 1 for the source's."""


@dataclass(frozen=True)
class Method(CompositionSettings, AnalysisSettings):
    """How photos are analysed and faces composed. The defaults are the `auto` preset."""

    name: str = "auto"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                listed = ", ".join(map(repr, choices))
                raise InputError(f"{name} cannot be {value!r}: choose from {listed}")
        if not (isinstance(self.strength, Real) and 0 <= float(self.strength) <= 1):
            raise InputError(f"strength cannot be {self.strength!r}: give a number from 0 to 1")
        if not isinstance(self.model, str | PathLike | None):
            raise InputError(f"model cannot be {self.model!r}: give the path of an .h5 file")
        object.__setattr__(self, "strength", float(self.strength))
        object.__setattr__(self, "model", Path(self.model) if self.model else None)

    def for_analysis(self) -> Method:
        """Its settings of analysis alone. Methods that are equal in these can share an analysis."""
        return Method(**{each.name: getattr(self, each.name) for each in fields(AnalysisSettings)})


_CHOICES = {
    each.name: (True, False) if each.type is bool else get_args(each.type)
    for each in fields(Method)
    if each.type is bool or get_origin(each.type) is Literal
}

AUTO = Method()
NIRKIN = Method(
    name="nirkin",
    shape="target",
    pin=False,
    refine_turned=False,
    light="none",
    complete=False,
    patches=False,
    transfer="relit",
    background="keep",
    match_detail=False,
)
BLANZ = Method(
    name="blanz",
    synthesis=True,
    light="phong",
    surface="head",
    transfer="relit",
    background="reflect",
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


def as_method(method: Method | str, **changes: Any) -> Method:
    """The settings themselves or the preset of that name, with the changes that are not None."""
    if not isinstance(method, Method):
        if not isinstance(method, str) or method not in PRESETS:
            raise InputError(f"there is no method {method!r}: choose from {', '.join(PRESETS)}")
        method = PRESETS[method]
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(method, **given) if given else method


def as_relighting(method: Method | str) -> Method:
    """As `as_method`, for a job that is of no use with the photo's light still on the face."""
    method = as_method(method)
    if method.light == "none":
        raise InputError(f"the method {method.name!r} takes no light out; use auto or blanz")
    return method
