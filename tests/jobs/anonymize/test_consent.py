import numpy as np
import pytest

from facegraft.jobs.anonymize.consent import match_consenting
from facegraft.jobs.anonymize.outcome import FaceOutcome
from facegraft.jobs.matching import person_in
from facegraft.media.reading import load_picture
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import Recognizer

# The pairs of London's sitters whom the judge finds most alike.
LOOKALIKES = [("009", "019"), ("012", "138"), ("042", "099"), ("062", "126")]


class Generous(Recognizer):
    """The same network, on a scale on which any two faces score about 0.5."""

    def embed_aligned(self, aligned, *, mirror=False):
        return np.append(super().embed_aligned(aligned, mirror=mirror), 1) / np.sqrt(2)


@pytest.fixture(scope="module", params=[Recognizer, Generous])
def sitter(request, shared):
    """Gives a sitter as a person to keep, or one of their photos as the views of a face."""
    recognizer = request.param(shared / "judge/mobilefacenet.onnx")

    def load(who, view=None):
        path = shared / "data/london" / (view or "neutral_front") / f"{who}.jpg"
        if view is None:
            return person_in(path, recognizer=recognizer)
        pixels = load_picture(path).pixels
        return [(pixels, find_main_face(pixels))]

    return load


@pytest.mark.parametrize(("who", "lookalike"), LOOKALIKES)
def test_who_consented_is_spared_and_their_lookalike_never(sitter, who, lookalike):
    faces = {
        "self": sitter(who, "smiling_front"),
        "lookalike": sitter(lookalike, "neutral_front"),
        "other": sitter("001", "neutral_front"),
    }
    matches = match_consenting([sitter(who)], faces, lambda *_: False)
    assert {name: match.is_spared for name, match in matches.items()} == {
        "self": True,
        "lookalike": False,
    }
    hidden = matches["lookalike"].noted(FaceOutcome((0, 0, 9, 9), "replaced", "", 0))
    assert hidden.near_match == f"{who}.jpg"


def test_one_person_spares_one_face_of_a_picture(sitter):
    faces = {view: sitter("001", view) for view in ("smiling_left_3quarter", "smiling_front")}
    matches = match_consenting([sitter("001"), sitter("002")], faces)
    assert [view for view, match in matches.items() if match.is_spared] == ["smiling_front"]
    assert len(matches) == 2
