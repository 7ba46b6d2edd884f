"""Which faces belong to the people who consented, and which only resemble them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facegraft.jobs.anonymize.outcome import FaceOutcome
from facegraft.jobs.matching import Person, Portraits, embed_views
from facegraft.perception.calibration import calibrated
from facegraft.perception.recognition import SAME_PERSON_COSINE

# A spared face is bare, so even the clearest one ranks in the middle of the audit.
SPARED_DOUBT = (1.0, 0.5)


@dataclass(frozen=True)
class Match:
    """A face that is, or may be, a person who consented."""

    person: Person
    likeness: float
    is_spared: bool

    def noted(self, outcome: FaceOutcome) -> FaceOutcome:
        """The face's outcome, with what the record and the audit say of this match."""
        name, certain = Path(self.person.name).name, self.person.certain_likeness
        reason = f"a likeness of {self.likeness:.2f} to {name}"
        if self.is_spared:
            doubt = np.interp(self.likeness, (certain, (certain + 1) / 2), SPARED_DOUBT)
            return replace(outcome, reason=reason, doubt=round(float(doubt), 3))
        if outcome.status == "spared":
            return outcome
        is_second = self.likeness >= certain
        reason += ", but another face is likelier" if is_second else f", and {certain:.2f} spares"
        reason = "; ".join(filter(None, (reason, outcome.reason)))
        return replace(outcome, reason=reason, near_match=name)


def match_consenting[Seen: Hashable](
    keep: Sequence[Person],
    portraits: Portraits[Seen],
    are_seen_together: Callable[[Seen, Seen], bool] = lambda _first, _second: True,
) -> dict[Seen, Match]:
    """The faces to spare, and the near matches, which are hidden until somebody decides.

    A wrong match leaves a stranger bare, so a face is spared only if the match is certain. Of
    faces that are seen together, one person spares only the likeliest.
    """
    embeddings = {
        (seen, recognizer): embed_views(recognizer, views)
        for recognizer in {person.recognizer for person in keep}
        for seen, views in portraits.items()
    }
    found: list[tuple[Seen, Match]] = []
    for person in keep if portraits else ():
        near = calibrated(SAME_PERSON_COSINE, person.recognizer)
        likenesses = {s: person.likeness_to(embeddings[s, person.recognizer]) for s in portraits}
        spared: list[Seen] = []
        for seen, likeness in sorted(likenesses.items(), key=lambda pair: -pair[1]):
            is_alone = not any(are_seen_together(seen, other) for other in spared)
            if is_spared := is_alone and likeness >= person.certain_likeness:
                spared.append(seen)
            if likeness >= near:
                found.append((seen, Match(person, likeness, is_spared)))
    # A face that matches several people keeps its best match, which comes last.
    return dict(sorted(found, key=lambda pair: (pair[1].is_spared, pair[1].likeness)))
