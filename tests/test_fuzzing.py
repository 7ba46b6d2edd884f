"""However one of our own formats is damaged, its reader gives a value or one line of message."""

import io
import json
import os
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import facegraft
from facegraft.evaluation import lfw_files
from facegraft.evaluation.pairings import read_pairings
from facegraft.jobs.anonymize.corrections import read_corrections
from facegraft.jobs.anonymize.key.table import pseudonyms_from
from facegraft.jobs.anonymize.listing import Listing
from facegraft.jobs.augment import list_photos
from facegraft.jobs.swap.folder import read_pairs
from facegraft.storage.points import locate_by_points
from facegraft.training.label_set import LabelSet
from tests.actors import ASTRONAUT, head

ROUNDS = int(os.environ.get("FACEGRAFT_FUZZ_ROUNDS", "60"))
SCRAPS = [
    *(bytes([each]) for each in b"\0\xff\r\n\t ,;\"'#/\\.-[]{}:0"),
    *(b"..", b"nan", b"-inf", b"1e999", b"1e30", b"null", b"9" * 400, b"9" * 5000, b"[" * 2000),
    *("\u00b2".encode(), "\u0663".encode(), "\u2028".encode(), b"\xef\xbb\xbf", b"\\ud800"),
]
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    0.5,
    1e300,
    10**400,
    float("nan"),
    "",
    "x",
    [],
    {},
    [[]],
    [1e30] * 2,
]
POINTS = {
    "left eye outer": (36, 40),
    "right eye outer": (76, 42),
    "nose tip": (55, 60),
    "chin": (53, 92),
}


def garbled(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.randrange(len(data) + 1)
        scrap = chance.choice([b"", chance.randbytes(1), *chance.sample(SCRAPS, 4)])
        data = data[:at] + scrap + data[at + chance.choice([0, 1, 1, 2, 5, len(data) // 4]) :]
    return data


def odd_json(value, chance):
    """The same, but for one value at some depth."""
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = odd_json(value[key], chance)
        return value
    return chance.choice(ODD_VALUES)


def odd_array(data, chance):
    array, file = np.load(io.BytesIO(data)), io.BytesIO()
    kinds = [array[:1], array[:0], array.T, array.ravel()[0], array * 0, array[::-1], array > 0]
    np.save(file, chance.choice([*kinds, array * -9e2, array * np.nan, array.astype("S2")]))
    return file.getvalue()


def damaged(data, chance):
    """Mostly within a sound ZIP or JSON, since a checksum or a parser stops blind damage early."""
    if data.startswith(b"{") and chance.random() < 0.6:
        return json.dumps(odd_json(json.loads(data), chance)).encode()
    if data.startswith(b"\x93NUMPY"):
        return odd_array(data, chance) if chance.random() < 0.7 else garbled(data[:128], chance)
    if not data.startswith(b"PK") or chance.random() < 0.25:
        return garbled(data, chance)
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        names = old.namelist()
        chosen = chance.choice([names[0], *chance.sample(names, 2)])
        for name in names:
            new.writestr(
                name, damaged(old.read(name), chance) if name == chosen else old.read(name)
            )
    return file.getvalue()


def fuzz(path, read, rounds=ROUNDS):
    data, messages = path.read_bytes(), []
    read(path)
    for seed in range(rounds):
        path.write_bytes(damaged(data, random.Random(seed)))
        try:
            read(path)
        except facegraft.FacegraftError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if "\n" in message] == []


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing():
    return Listing(Path(), ["a.jpg", "b.mp4"])


def read_lfw_pairs(path):
    photos = {who: {n: lfw_files.Photo(who, n, Path()) for n in (1, 2)} for who in ("Al", "Bo")}
    return lfw_files.read_pairs(path, photos, Path())


def read_face_points(path):
    return locate_by_points(facegraft.Picture(head(ASTRONAUT)), path)


TEXTS = {
    "typed points": ("".join(f"{k}, {x}, {y}\n" for k, (x, y) in POINTS.items()), read_face_points),
    "JSON points": (json.dumps(POINTS), read_face_points),
    "pairs": ("source,target,output\na.jpg,b.jpg,o/1.jpg\nb.jpg,a.jpg,o/2.jpg\n", read_pairs),
    "pairs for a folder": ("a.jpg;b.jpg\nb.jpg;c/d.jpg\n", lambda path: read_pairs(path, "out")),
    "manifest": (
        "path,subject,label,split\na/1.jpg,a,sad,train\nb/1.jpg,b,glad,test\n",
        lambda path: list_photos(path, "out"),
    ),
    "pairings": (
        "source,target,output,protocol,fold,pair,side,same,reference\n"
        "a.jpg,b.jpg,c.png,face_preserving,1,1,2,0,d.jpg\n",
        read_pairings,
    ),
    "LFW pairs": ("2 1\nAl 1 2\nAl 1 Bo 2\nBo\t1\t2\nBo\t1\tAl\t1\n", read_lfw_pairs),
    "corrections": (
        "a.jpg,4,9,38,44\nb.mp4,0,30,12,16,cover,25,41\n",
        lambda path: read_corrections(path, listing()),
    ),
    "key": (
        "file,person,face,x,y\na.jpg,ann,2\nb.mp4,bo,,30,40\n",
        lambda path: pseudonyms_from(path, listing(), None, {}),
    ),
}


@pytest.mark.parametrize(("text", "read"), TEXTS.values(), ids=TEXTS)
def test_texts(text, read):
    Path("file.txt").write_text(text)
    fuzz(Path("file.txt"), read, 5 * ROUNDS)


def test_faces():
    facegraft.save_face(facegraft.reconstruct(head(ASTRONAUT)), "a.face")
    host = facegraft.analyze(head(ASTRONAUT))
    fuzz(Path("a.face"), lambda path: facegraft.swap(path, host))


def test_hairstyles():
    facegraft.add_hairstyle([head(ASTRONAUT)], "a", ".")
    customer = facegraft.analyze(head(ASTRONAUT))
    fuzz(Path("a.hairstyle"), lambda path: facegraft.try_on(customer, path))


@pytest.mark.parametrize("file", ["set.json", "regions/a.npz", "masks/a.png"])
def test_label_sets(file):
    def read(_):
        labels = LabelSet.open("set")
        if landmarks := labels.landmarks("a"):
            assert np.isfinite(landmarks.width_px)
        labels.toggle_region("a", 5, 5)

    pixels = head(ASTRONAUT)
    face, regions = facegraft.analyze(pixels).landmarks, np.ones(pixels.shape[:2], np.uint16)
    LabelSet.open_or_create("set").add("a", pixels, 255 * (pixels[..., 0] // 128), face, regions)
    fuzz(Path("set", file), read)
