"""psd-tools writes the file. psdtags, Pillow and FFmpeg, which share no code with it, read it."""

import io
import sys
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pytest
from PIL import Image
from psdtags import PsdFormat, PsdKey, PsdLayers

import facegraft
from facegraft.errors import InputError, MissingExtraError
from tests.actors import ASTRONAUT, HOPPER, head, stage

SETTINGS = facegraft.SwapSettings(face="all", visible_label=True)


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(head(ASTRONAUT)).save("source.png")
    profile = imagecodecs.cms_profile("adobergb")
    Image.fromarray(stage((HOPPER, 90), (HOPPER, 230))).save("target.png", icc_profile=profile)


def layers_of(path):
    with Path(path).open("rb") as file:
        file.seek(26)
        for _ in "palette", "resources":
            file.seek(int.from_bytes(file.read(4)), io.SEEK_CUR)
        length = int.from_bytes(file.read(8)[4:])
        return list(PsdLayers.read(file, PsdFormat.BE32BIT, PsdKey.LAYER, length))


def planes(layer, *numbers):
    """Red, green and blue are 0 to 2, and the mask is -2."""
    channels = {channel.channelid: channel.data for channel in layer.channels}
    return Image.fromarray(np.dstack([channels[number] for number in numbers]).squeeze())


def test_a_psd_has_the_original_and_masked_layers_that_add_up_to_the_result():
    for name in "out.psd", "out.psd", "out.png":  # Its label lets it be replaced.
        facegraft.swap_file("source.png", "target.png", name, settings=SETTINGS)
    with Image.open("out.psd") as psd, Image.open("out.png") as flat:
        np.testing.assert_array_equal(np.asarray(psd), result := np.asarray(flat))
        assert psd.info["icc_profile"] == flat.info["icc_profile"]
    original, *edits, label = layers_of("out.psd")
    assert (original.name, label.name) == ("Original", "Label")
    assert [layer.name.split()[0] for layer in edits] == 2 * ["Background"] + 2 * ["Face"]
    stack = planes(original, 0, 1, 2)
    np.testing.assert_array_equal(stack, facegraft.load_picture("target.png"))
    for layer in *edits, label:
        top, left, *_ = layer.rectangle
        stack.paste(planes(layer, 0, 1, 2), (left, top), layer.mask and planes(layer, -2))
    assert np.abs(np.asarray(stack, int) - result).max() <= 1
    with pytest.raises(InputError, match="is a Photoshop file"):
        facegraft.load_picture("out.psd")


def test_the_faces_of_a_cut_out_are_clipped_to_it():
    """Or each layer would make a half transparent picture more opaque."""
    Image.fromarray(np.dstack([head(HOPPER), np.full((112, 112), 200, np.uint8)])).save("cut.png")
    facegraft.swap_file("source.png", "cut.png", "out.psd")
    clipped = {layer.name: layer.clipping for layer in layers_of("out.psd")}
    assert clipped == {"Original": False, "Background": True, "Face": True}


def test_a_psd_keeps_16_bits():
    pixels = np.random.default_rng(0).integers(0, 65536, (9, 7, 3), np.uint16)
    facegraft.Picture(pixels).save("deep.psd")
    with av.open("deep.psd") as file:
        np.testing.assert_array_equal(next(file.decode()).to_ndarray(format="rgb48le"), pixels)


def test_a_missing_extra_is_told_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "psd_tools", None)
    with pytest.raises(MissingExtraError, match='"psd" extra'):
        facegraft.swap_file("missing.png", "target.png", "out.psd")
