"""HDR photos made from an SDR one, as ITU-R BT.2408 maps it."""

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facegraft.media.colour import HLG, PQ
from facegraft.media.reading import load_picture
from tests.hdr import hdr_png, to_hdr


def write(path, coded, transfer):
    if path.suffix == ".png":
        path.write_bytes(hdr_png(coded, transfer))
    elif path.suffix == ".avif":
        colour = {"primaries": 9, "transfer": transfer, "matrix": 9}
        path.write_bytes(imagecodecs.avif_encode(coded >> 6, 99, bitspersample=10, **colour))
    else:
        colour = {"color_primaries": 9, "transfer_characteristics": transfer, "chroma": 444}
        size = coded.shape[1::-1]
        pillow_heif.encode("RGB;16", size, coded.tobytes(), path, quality=95, **colour)
    return path


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("suffix", [".png", ".avif", ".heic"])
def test_hdr_is_read_as_its_sdr_copy(tmp_path, photo, suffix, transfer):
    sdr = photo // 4 * 3 + 16
    picture = load_picture(write(tmp_path / f"in{suffix}", to_hdr(sdr, transfer), transfer))
    assert np.abs(picture.pixels / 257 - sdr).mean() < 1.5


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize("suffix", [".png", ".avif", ".heic"])
def test_an_edit_goes_back_to_hdr(tmp_path, photo, edit, caplog, suffix, transfer):
    coded = to_hdr(photo // 4 * 3, transfer)
    coded[-1, :40] = 65535
    output = edit(write(tmp_path / "in.png", coded, transfer), suffix)
    model = load_picture(output).colour_model
    assert model.encoding.colour_codes == (9, transfer)
    assert model.coded[8, 8] == pytest.approx(to_hdr(np.array([204, 153, 127]), transfer), abs=300)
    assert np.abs(model.coded.astype(int) - coded)[16:].mean() <= (0 if suffix == ".png" else 700)
    assert not caplog.records


def test_a_format_without_hdr_gets_sdr_and_says_so(tmp_path, photo, edit, caplog):
    sdr = photo // 4 * 3 + 16
    with Image.open(edit(write(tmp_path / "in.png", to_hdr(sdr, PQ), PQ), ".webp")) as output:
        assert np.abs(np.asarray(output, int) - sdr)[16:].max() <= 1
    assert "tone-mapped to SDR" in caplog.text
