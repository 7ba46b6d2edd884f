"""A front view of any photo, in a standard portrait (Blanz et al. 2004, section 7)."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from facegraft.errors import InputError
from facegraft.jobs.frontalize.likeness import eyes_are_shut, likeness, with_lips_closed
from facegraft.jobs.output import OutputSettings
from facegraft.jobs.sources import Source, as_donor, identity_for, inputs_of
from facegraft.media.metadata import Metadata
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_relighting
from facegraft.model.landmarks import Landmarks
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.pipeline.backdrop import Backdrop, insert, prepare_backdrop
from facegraft.pipeline.baking import neutral

BUNDLED_PORTRAIT = Path(__file__).parent / "data" / "portrait.png"
# A head that is turned further than this cannot hold a frontal face.
MOST_PORTRAIT_TURN_DEG = 20


def frontalize(
    photo: Source,
    *,
    portrait: PictureLike | Backdrop | None = None,
    face: int | Landmarks | None = None,
    method: Method | str = AUTO,
) -> Picture:
    """The face of `photo`, frontal, neutral and evenly lit, with the portrait's hair and shoulders.

    The portrait is by default an average of many people. For many photos, pass what
    `prepare_portrait` returns.
    """
    method = as_relighting(method)
    if not isinstance(portrait, Backdrop):
        portrait = prepare_portrait(portrait, method=method)
    donor = as_donor(photo, method, face=face)
    host = portrait.analysis
    identity = likeness(donor) if isinstance(donor, Analysis) else identity_for(donor, host)
    identity = with_lips_closed(identity, host.geometry.model)
    # The portrait is smooth and already has this complexion, so the face need not adapt to it.
    method = replace(method, blend="alpha", match_detail=False, shape="source")
    rest = neutral(host.geometry.model, identity.shape)
    if isinstance(donor, Analysis) and eyes_are_shut(donor):
        rest = replace(rest, patches=host.expression.patches)
    result = insert(identity, rest, portrait, method).made_from(*inputs_of(donor))
    if isinstance(donor, Analysis):
        result = result.with_pixels(result.pixels, donor.picture.provenance)
    return result


def prepare_portrait(
    portrait: PictureLike | None = None, *, method: Method | str = AUTO
) -> Backdrop:
    method = as_relighting(method)
    if portrait is None:
        return _bundled_portrait(method)
    analysis = analyze(portrait, method=method)
    pose = analysis.geometry.pose
    if (turn_deg := max(abs(pose.yaw_deg), abs(pose.pitch_deg))) > MOST_PORTRAIT_TURN_DEG:
        raise InputError(
            f"{analysis.picture.name}: its head is turned by {turn_deg:.0f} degrees;"
            " use a portrait that faces the camera"
        )
    return prepare_backdrop(analysis)


@lru_cache(maxsize=2)
def _bundled_portrait(method: Method) -> Backdrop:
    return prepare_portrait(
        replace(load_picture(BUNDLED_PORTRAIT), metadata=Metadata()), method=method
    )


@dataclass(frozen=True, kw_only=True)
class FrontalizeJob(OutputSettings):
    """From a file to a file, alone or in a batch."""

    portrait: Path | None = None
    face: int | None = None
    points: Path | None = None
    method: Method = AUTO

    def __post_init__(self) -> None:
        for name in ("portrait", "points"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path))

    def __call__(self, photo: Path, output: Path) -> None:
        self.check_output(output, (photo, self.portrait, self.points))
        donor = as_donor(photo, self.method, face=self.face, points=self.points)
        self.save(frontalize(donor, portrait=self._backdrop, method=self.method), output)

    @cached_property
    def _backdrop(self) -> Backdrop:
        return prepare_portrait(self.portrait, method=self.method)
