"""What a user may say about a file's faces, and what is told of each afterwards."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from facegraft.errors import InputError

if TYPE_CHECKING:
    from facegraft.model.mask import Box

Status = Literal["replaced", "covered", "spared"]
Action = Literal["add", "cover", "spare"]
ACTIONS: tuple[Action, ...] = ("add", "cover", "spare")
Style = Literal["replace", "blur", "mosaic", "solid"]
Area = Literal["face", "head"]
SearchKind = Literal["full", "bundled"]
"""The full search adds YuNet, which is fetched once. The bundled one misses more faces."""


@dataclass(frozen=True)
class Correction:
    """`add` marks a face that was missed. `cover` and `spare` overrule what becomes of one."""

    box: "Box"
    """Left, top, right and bottom in the upright picture."""
    action: Action = "add"
    first_frame: int = 0
    last_frame: int | None = None

    def __post_init__(self) -> None:
        check_choice("action", self.action, Action)

    def holds(self, point_px: tuple[float, float]) -> bool:
        left, top, right, bottom = self.box
        return left <= point_px[0] <= right and top <= point_px[1] <= bottom

    def lasts(self, frame: int) -> bool:
        return self.first_frame <= frame and (self.last_frame is None or frame <= self.last_frame)


@dataclass(frozen=True)
class Pseudonym:
    """Gives one face of a file the stranger of `secret`, in place of one of its own.

    It means the face at `place_px`, or else that of `number`, or else the main one.
    """

    person: str
    secret: str
    number: int | None = None
    place_px: tuple[float, float] | None = None


@dataclass(frozen=True)
class FaceOutcome:
    box: "Box"
    status: Status
    reason: str
    doubt: float
    """From 0 to 1: how much somebody ought to look at it. It ranks, and is no probability."""
    person: str | None = None
    """As the key names them."""
    frame: int | None = None
    """In a video: the most doubtful frame, which `box` belongs to."""
    track: int | None = None
    near_match: str | None = None
    """The photo of a person to keep whom this hidden face may be."""


@dataclass(frozen=True)
class NearMiss:
    """Of all the places in a file that were left as they were, the one most like a face."""

    box: "Box"
    doubt: float
    """From 0 to 1, like a face's. At 1 it had all but enough evidence to be hidden."""
    frame: int | None = None


def check_choice(name: str, value: str, choices: object) -> None:
    """`choices` is one of the `Literal` types above."""
    if value not in get_args(choices):
        raise InputError(
            f"{value!r} is not a known {name}; choose from {', '.join(get_args(choices))}"
        )
