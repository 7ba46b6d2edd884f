"""Verification of turned faces, without and with front views (Blanz et al. 2004, section 7)."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from facegraft.arrays import Flags, Floats
from facegraft.errors import NoFaceError
from facegraft.evaluation.frontal_files import Photo, read_photos
from facegraft.evaluation.judging import Subject, judge, observe
from facegraft.evaluation.verification import roc_curve
from facegraft.evaluation.work import Work
from facegraft.jobs.frontalize.photo import frontalize, prepare_portrait
from facegraft.media.files import PathLike
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_method
from facegraft.perception.recognition import Recognizer, load_recognizer
from facegraft.pipeline.backdrop import Backdrop
from facegraft.reports import page
from facegraft.reports.contact_sheet import contact_sheet
from facegraft.reports.folder import as_csv, as_json, check_report, write_report

FALSE_ACCEPT_RATE = 0.01
ANGLE_STEP_DEG = 15
NO_FACE = -2.0
"""The score of a probe in which no face is found: below any cosine, and never accepted."""
EXAMPLES = 8
PAGE, FIGURES, SCORES = FILES = "index.html", "figures.json", "scores.csv"


@dataclass(frozen=True)
class Rates:
    """How many probes of people in the gallery there are, and the percentage that is verified."""

    probes: int
    without: float
    with_front_view: float


def evaluate_frontal(
    gallery: PathLike,
    probes: PathLike,
    report: PathLike,
    *,
    portrait: PathLike | None = None,
    method: Method | str = AUTO,
    recognizer: Recognizer | PathLike | None = None,
    force: bool = False,
    work: Work | None = None,
) -> dict[str, Rates]:
    """Write the folder `report`, and return the rates for each angle and for "all".

    `gallery` and `probes` are folders or CSV files. Only the probes are turned, as in the paper.
    """
    work = work or Work()
    known, asked = read_photos(Path(gallery), Path(probes))
    # The workers of a cluster were started in other folders.
    paths = [photo.path.absolute() for photo in (*known, *asked)]
    check_report(report, FILES, [gallery, probes, *paths], force=force)
    turner = _Turner(
        load_recognizer(recognizer), Path(portrait) if portrait else None, as_method(method)
    )
    # A portrait that will not do is told before the work.
    prepare_portrait(portrait, method=method)
    work.check_pictures(paths)
    seen = work.map(partial(observe, recognizer=turner.recognizer, central=False), paths, "Looking")
    enrolled, looked = seen[: len(known)], seen[len(known) :]
    for photo, subject in zip(known, enrolled, strict=True):
        if subject.landmarks is None:
            raise NoFaceError(f"{photo.path}: no face found; take it out of the gallery")
    turned = work.map(turner, paths[len(known) :], "Turning")

    embeddings = np.array([subject.embedding for subject in enrolled])
    without, same = score([each.embedding for each in looked], embeddings, asked, known)
    with_front_view, _ = score(turned, embeddings, asked, known)
    angles = [photo.angle or _angle(each) for photo, each in zip(asked, looked, strict=True)]
    rates = rates_by_angle(without, with_front_view, same, angles)
    own = [np.where(same, each, np.nan).T for each in (without, with_front_view)]
    columns = [[str(p.path) for p in asked], [p.person for p in asked], angles]
    rows = zip(*columns, *(np.fmax.reduce(each).tolist() for each in own), strict=True)
    figures = {angle: asdict(each) for angle, each in rates.items()}
    files = {
        PAGE: _page(rates, asked[:: math.ceil(len(asked) / EXAMPLES)], turner),
        FIGURES: as_json({"false_accept_rate": FALSE_ACCEPT_RATE, "angles": figures}),
        SCORES: as_csv(["probe", "person", "angle", "without", "with_front_view"], rows),
    }
    write_report(report, files)
    return rates


def score(
    probes: Sequence[Floats], gallery: Floats, asked: Sequence[Photo], known: Sequence[Photo]
) -> tuple[Floats, Flags]:
    """(probes, people): the best cosine to each person's photos, and whether it is that person.

    An embedding of zeros stands for a photo in which no face was found.
    """
    owners = np.array([photo.person for photo in known])
    people, cosines = np.unique(owners), np.array(probes) @ gallery.T
    scores = np.column_stack([cosines[:, owners == person].max(axis=1) for person in people])
    scores[~np.any(probes, axis=1)] = NO_FACE
    return scores, np.array([photo.person for photo in asked])[:, None] == people


def rates_by_angle(
    without: Floats, with_front_view: Floats, same: Flags, angles: Sequence[str]
) -> dict[str, Rates]:
    """Each condition has one threshold for all angles, since a system does not know the angle."""
    before, after = (verified(scores, same) for scores in (without, with_front_view))
    labels, enrolled = np.array(angles), same.any(axis=1)
    order = sorted(set(labels[enrolled].tolist()), key=lambda label: (len(label), label))
    groups = {label: enrolled & (labels == label) for label in order} | {"all": enrolled}
    return {
        label: Rates(int(rows.sum()), *(100 * float(each[rows].mean()) for each in (before, after)))
        for label, rows in groups.items()
    }


def verified(scores: Floats, same: Flags) -> Flags:
    """Whether each probe is accepted as its own person. Only faces that were found are compared."""
    compared = scores > NO_FACE
    if not (compared & same).any():
        return np.zeros(len(scores), bool)
    threshold = roc_curve(scores[compared], same[compared]).threshold_at(FALSE_ACCEPT_RATE)
    return np.asarray((same & (scores >= threshold)).any(axis=1))


@dataclass(frozen=True)
class _Turner:
    """From a probe to the embedding of its front view."""

    recognizer: Recognizer
    portrait: Path | None
    method: Method

    def __call__(self, probe: Path) -> Floats:
        nobody = Subject(np.zeros(self.recognizer.dimensions, np.float32))
        front = self.front_view(probe)
        return (judge(front, front, nobody, self.recognizer) if front else nobody).embedding

    def front_view(self, probe: Path) -> Picture | None:
        try:
            return frontalize(probe, portrait=self.backdrop, method=self.method)
        except NoFaceError:
            return None

    @cached_property
    def backdrop(self) -> Backdrop:
        return prepare_portrait(self.portrait, method=self.method)


def _angle(subject: Subject) -> str:
    if subject.landmarks is None:
        return "no face found"
    return str(round(abs(subject.yaw_deg) / ANGLE_STEP_DEG) * ANGLE_STEP_DEG)


def _page(rates: dict[str, Rates], examples: Sequence[Photo], turner: _Turner) -> bytes:
    rows = (
        [angle, str(each.probes), f"{each.without:.1f}", f"{each.with_front_view:.1f}"]
        for angle, each in rates.items()
    )
    sheets = (
        page.figure(
            contact_sheet(
                [load_picture(p.path), turner.front_view(p.path)], columns=2, cell_px=200
            ),
            p.path.name,
        )
        for p in examples
    )
    return page.page(
        "Verification without and with front views",
        page.paragraph(
            f"{turner.recognizer.path.name} compares each probe with each person of the gallery,"
            f" at {FALSE_ACCEPT_RATE:.0%} false accepts. A probe with no face found is a miss."
            " Blanz et al. (2004) report about 55% without and 85% with, at 30 to 45 degrees,"
            " for recognisers that were built for front views."
        ),
        page.table("Verified, in percent", ["Angle", "Probes", "Without", "With"], rows),
        page.section("Examples", page.gallery(sheets)),
    )
