import numpy as np
import pytest

from facegraft.media.colour import HLG, PQ
from facegraft.media.hdr import ToneMap

BT2020 = 9


def coded(*signals):
    return np.rint(np.array([signals]) * 65535).astype(np.uint16)


def grey(*signals):
    return coded(*([signal] * 3 for signal in signals))


def test_sdr_needs_no_tone_map():
    assert ToneMap.of(1, 13) is None


@pytest.mark.parametrize(("transfer", "signal"), [(PQ, 0.380), (HLG, 0.378)])
def test_a_grey_card_looks_as_in_sdr(transfer, signal):
    """BT.2408 puts the card at 26 nits, which is 38% of either signal, under a white of 203."""
    sdr = ToneMap.of(BT2020, transfer).to_sdr(grey(signal)) / 257
    assert sdr == pytest.approx(255 * (1.055 * (26 / 203) ** (1 / 2.4) - 0.055), abs=1)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_any_colour_comes_back_through_sdr(transfer):
    tone = ToneMap.of(BT2020, transfer)
    signals = np.random.default_rng(0).uniform(0.3, 0.75, (500, 3))
    old, new = coded(*signals), coded(*signals[::-1])
    result = tone.with_changes(old, tone.to_sdr(old), tone.to_sdr(new))
    assert np.percentile(np.abs(result.astype(int) - new), 99) < 2 * 64  # Two 10-bit levels.


def test_only_edits_change_and_white_does_not_become_a_lamp():
    tone, old = ToneMap.of(BT2020, PQ), grey(0.3, 0.99)
    before = tone.to_sdr(old)
    after = before.copy()
    after[0, 0] = 65535
    result = tone.with_changes(old, before, after)
    assert result[0, 0] / 65535 == pytest.approx(0.5807, abs=0.001)  # 203 nits.
    np.testing.assert_array_equal(result[0, 1], old[0, 1])


def test_a_bright_picture_gets_a_higher_white():
    tone = ToneMap.of(BT2020, PQ)
    assert tone.exposed_for(grey(0.3, 0.5)) == tone
    assert tone.exposed_for(grey(0.6526)).white_nits == pytest.approx(203 * 2**1.5)
