"""What is wrong with a face in one shot, and which other shot puts it right."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from facegraft.jobs.best_take.eyes import Eyes

Fault = Literal["blinks", "looks away"]

# Eyes are measured against the person's own most open ones, short of a stare.
STARE, SHUT = 0.33, 0.14
BLINK_SHARE, WINK_SHARE, OPEN_SHARE = 0.68, 0.5, 0.8
# A mouth this much wider than in another shot smiles, and may narrow the eyes as far as a wink.
SMILE_WIDENING = 1.12
# The estimate of gaze is off by up to 10 degrees for somebody who looks at the camera.
AWAY_DEG, BETTER_BY_DEG = 18, 10
# Eyes from a head that is turned further from the base's look pasted on.
MOST_TURN_DEG = 30
# Each of these spoils a pair of eyes about as much as the others.
UNIT_DEG, UNIT_SHARE, UNIT_BLUR_MM = 15, 0.3, 0.6


class Choice(NamedTuple):
    fault: Fault | None = None
    shot: int | None = None
    """The one that mends the fault, if any does."""


def choose(own: Eyes, others: Mapping[int, Eyes]) -> Choice:
    """`others` are the same person's eyes, by shot."""
    if not own.are_seen:
        return Choice()
    others = {shot: eyes for shot, eyes in others.items() if eyes.are_seen}
    usual = np.max([each.openings for each in (own, *others.values())], axis=0).clip(SHUT, STARE)

    def share(eyes: Eyes) -> float:
        return float(np.minimum(eyes.openings / usual, 1).mean())

    def is_shut(eyes: Eyes) -> bool:
        smiles = any(
            eyes.mouth_width > SMILE_WIDENING * each.mouth_width for each in others.values()
        )
        is_winking = (eyes.openings / usual).min() < WINK_SHARE
        is_drooping = share(eyes) < BLINK_SHARE and not smiles
        return bool(is_drooping or is_winking or eyes.openings.mean() < SHUT)

    def cost(shot: int) -> float:
        eyes = others[shot]
        degrees = eyes.off_camera_deg(own) + eyes.turn_deg(own)
        return degrees / UNIT_DEG + (1 - share(eyes)) / UNIT_SHARE + eyes.blur_mm / UNIT_BLUR_MM

    opened = [s for s, eyes in others.items() if share(eyes) >= OPEN_SHARE and not is_shut(eyes)]
    usable = [shot for shot in opened if others[shot].turn_deg(own) <= MOST_TURN_DEG]
    if is_shut(own):
        return Choice("blinks", min(usable, key=cost, default=None))
    # Somebody who looks aside in every shot means to.
    off_deg = own.off_camera_deg()
    better_deg = min(off_deg - BETTER_BY_DEG, max(off_deg / 2, AWAY_DEG))
    if off_deg > AWAY_DEG and any(others[shot].off_camera_deg() < better_deg for shot in opened):
        usable = [shot for shot in usable if others[shot].off_camera_deg(own) < better_deg]
        return Choice("looks away", min(usable, key=cost, default=None))
    return Choice()
