"""psd-tools writes the file. Pillow, FFmpeg and ExifTool, which share no code with it, read it."""

import subprocess
import sys

import av
import imagecodecs
import numpy as np
import psd_tools
import pytest
from PIL import Image

import facegraft
from facegraft.errors import InputError, MissingExtraError
from facegraft.pipeline.layer_pictures import with_layers
from tests.actors import ASTRONAUT, HOPPER, change_at, head, stage

SETTINGS = facegraft.SwapSettings(face="all", visible_label=True)


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(head(ASTRONAUT)).save("source.png")
    profile = imagecodecs.cms_profile("adobergb")
    Image.fromarray(stage((HOPPER, 90), (HOPPER, 230))).save("target.png", icc_profile=profile)


def test_a_psd_has_the_original_and_each_face_on_a_layer(tool):
    for name in "out.psd", "out.psd", "out.png":  # Its label lets it be replaced.
        facegraft.swap_file("source.png", "target.png", name, settings=SETTINGS)
    with Image.open("out.psd") as psd, Image.open("out.png") as flat:
        np.testing.assert_array_equal(np.asarray(psd), np.asarray(flat))
        assert psd.info["icc_profile"] == flat.info["icc_profile"]
    command = [tool("exiftool"), "-s3", "-LayerNames", "out.psd"]
    names = subprocess.check_output(command, text=True).strip().split(", ")
    assert (names[0], names[-1]) == ("Original", "Label")
    assert sorted(names[1:3]) == ["Background 1", "Background 2"]
    assert sorted(names[3:5]) == ["Face 1", "Face 2"]
    with pytest.raises(InputError, match="is a Photoshop file"):
        facegraft.load_picture("out.psd")


def test_the_layers_add_up_to_the_result():
    source, host = facegraft.analyze("source.png"), facegraft.analyze("target.png", face=1)
    face = facegraft.compose(source.identity, host.expression, host.scene)
    result = with_layers(host.picture, [face])
    original, *edits = result.layers
    stack = Image.fromarray(original.pixels)
    np.testing.assert_array_equal(stack, facegraft.load_picture("target.png"))
    for layer in edits:
        stack.paste(
            Image.fromarray(layer.pixels), (layer.left, layer.top), Image.fromarray(layer.mask)
        )
    assert np.abs(np.asarray(stack, int) - result.pixels).max() <= 1
    assert change_at(original.pixels, result.pixels, 90) > 3


def test_the_faces_of_a_cut_out_are_clipped_to_it():
    """Or each layer would make a half transparent picture more opaque."""
    Image.fromarray(np.dstack([head(HOPPER), np.full((112, 112), 200, np.uint8)])).save("cut.png")
    facegraft.swap_file("source.png", "cut.png", "out.psd")
    clipped = {layer.name: layer.clipping for layer in psd_tools.PSDImage.open("out.psd")}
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
