"""What a user may choose about a video's coding. It loads no library, so commands start at once."""

from dataclasses import dataclass
from typing import Literal, get_args

from facegraft.errors import InputError

Codec = Literal["h264", "hevc", "vp9", "av1", "prores", "dnxhr", "ffv1"]
Quality = Literal["low", "medium", "high", "best"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)


@dataclass(frozen=True)
class Compression:
    """What is None follows from the input and from the output's suffix."""

    codec: Codec | None = None
    quality: Quality | None = None

    def __post_init__(self) -> None:
        for name, known in (("codec", get_args(Codec)), ("quality", QUALITIES)):
            if (value := getattr(self, name)) not in (None, *known):
                raise InputError(f"{value!r} is no {name}; choose from {', '.join(known)}")
