"""Who is swapped onto whom in the three protocols (Nirkin et al. 2017, section 4.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from facegraft.errors import InputError
from facegraft.evaluation.lfw_files import Album, Pair, Photo

BASELINE = "baseline"
FACE_PRESERVING = "face_preserving"
CONTEXT_PRESERVING = "context_preserving"
INTRA_SUBJECT = "intra_subject"
PROTOCOLS = (FACE_PRESERVING, CONTEXT_PRESERVING, INTRA_SUBJECT)


@dataclass(frozen=True)
class Comparison:
    """The place of a swap in a protocol: its result stands in for one photo of a pair."""

    protocol: str
    fold: int
    pair: int
    side: int
    """Which photo of the pair is swapped: 1 or 2."""
    same: bool
    reference: Path
    """The pair's other photo, with which the result is compared."""


@dataclass(frozen=True)
class Swap:
    source: Path
    target: Path
    output: Path | None = None
    """The finished result, if another tool made it."""


@dataclass(frozen=True)
class Trial:
    swap: Swap
    comparison: Comparison | None = None

    @property
    def original(self) -> Path:
        """The photo that the result stands in for."""
        keeps_context = self.comparison and self.comparison.protocol == CONTEXT_PRESERVING
        return self.swap.target if keeps_context else self.swap.source


def draw_trials(pairs: Sequence[Pair], album: Album, seed: int) -> list[Trial]:
    """Every trial of the three protocols, protocol by protocol.

    The draws for a photo depend only on the seed, the album and that photo, so a photo that is
    in several pairs is swapped once unless a pair rules its draw out.
    """
    if len(album) < 3:
        raise InputError(
            f"{pairs[0].first.path.parent}: there are photos of only {len(album)} subjects here; "
            "swapping a pair onto a stranger needs 3 or more"
        )
    subjects = list(album)
    repeated = [subject for subject in subjects if len(album[subject]) > 1]
    trials: dict[str, list[Trial]] = {protocol: [] for protocol in PROTOCOLS}

    def add(
        protocol: str, number: int, pair: Pair, side: int, source: Photo, target: Photo
    ) -> None:
        reference = pair.second if side == 1 else pair.first
        comparison = Comparison(protocol, pair.fold, number, side, pair.same, reference.path)
        trials[protocol].append(Trial(Swap(source.path, target.path), comparison))

    for number, pair in enumerate(pairs, 1):
        for side, photo in _sides(pair):
            stranger = _stranger(_dice(seed, "stranger", photo), subjects, album, pair)
            add(FACE_PRESERVING, number, pair, side, photo, stranger)
            add(CONTEXT_PRESERVING, number, pair, side, stranger, photo)
        own_pair = _without_single_photos(pair, repeated, album, seed)
        targets = [_other_photo(photo, own_pair, album, seed) for _, photo in _sides(own_pair)]
        if targets[0] and targets[1]:
            add(INTRA_SUBJECT, number, own_pair, 1, own_pair.first, targets[0])
            add(INTRA_SUBJECT, number, own_pair, 2, own_pair.second, targets[1])
    return [trial for protocol in PROTOCOLS for trial in trials[protocol]]


def _sides(pair: Pair) -> Iterator[tuple[int, Photo]]:
    return enumerate((pair.first, pair.second), 1)


def _dice(seed: int, purpose: str, photo: Photo) -> Random:
    return Random(f"{seed} {purpose} {photo.subject} {photo.number}".encode(errors="replace"))


def _stranger(dice: Random, subjects: Sequence[str], album: Album, pair: Pair) -> Photo:
    """A subject who is not in the pair, then one of their photos. There must be one."""
    while (subject := dice.choice(subjects)) in (pair.first.subject, pair.second.subject):
        pass
    return dice.choice(list(album[subject].values()))


def _without_single_photos(pair: Pair, repeated: Sequence[str], album: Album, seed: int) -> Pair:
    """The not-same pair, with each subject of one photo replaced by one who has more."""
    if pair.same or len(repeated) < 2:
        return pair
    for side, photo in _sides(pair):
        if len(album[photo.subject]) == 1:
            other = _stranger(_dice(seed, "replacement", photo), repeated, album, pair)
            photos = (other, pair.second) if side == 1 else (pair.first, other)
            pair = Pair(pair.fold, *photos)
    return pair


def _other_photo(photo: Photo, pair: Pair, album: Album, seed: int) -> Photo | None:
    """A photo of the same subject that is neither photo of the pair."""
    candidates = list(album[photo.subject].values())
    _dice(seed, "own", photo).shuffle(candidates)
    return next((other for other in candidates if other not in (pair.first, pair.second)), None)
