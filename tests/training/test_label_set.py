import json

import numpy as np
import pytest
from PIL import Image

from facegraft.cli import invoke
from facegraft.errors import InputError, OutputError
from facegraft.training import labels
from facegraft.training.label_set import LabelSet
from facegraft.training.segmenter.sources import set_examples
from facegraft.training.video_labels import label_video

NAME, CHEEK_PX = "talk-000004", (100, 122)


def test_motion_keeps_the_face_and_drops_what_crosses_it(label_set):
    assert label_set.names == [NAME]
    mask = label_set.mask(NAME) > 0
    assert mask[90:128, 100:150].mean() > 0.9
    assert mask[149:171, 124:156].mean() < 0.1
    assert not mask[:40].any()
    assert not mask[190:].any()


def test_a_click_turns_one_region_over_and_is_kept(label_set):
    before, regions = label_set.mask(NAME), label_set.regions(NAME)
    label_set.toggle_region(NAME, *CHEEK_PX)
    after = LabelSet.open(label_set.folder).mask(NAME)
    assert ((after != before) == (regions == regions[CHEEK_PX[::-1]])).all()
    assert (label_set.toggle_region(NAME, *CHEEK_PX) == before).all()
    assert (label_set.toggle_region(NAME, -150, -130) == before).all()


def test_labelling_again_spares_corrections_unless_forced(label_set, clip):
    original = label_set.mask(NAME)
    corrected = label_set.toggle_region(NAME, *CHEEK_PX)
    arguments = ["label", str(clip), "-o", str(label_set.folder), "--frames", "1"]
    assert invoke(arguments) == 1
    assert (label_set.mask(NAME) == corrected).all()
    assert invoke([*arguments, "--force"]) == 0
    assert (label_set.mask(NAME) == original).all()


def test_the_first_and_last_frames_can_be_labelled(clip, tmp_path):
    names = label_video(clip, tmp_path / "set", frames=50).names
    assert names == [f"talk-{index:06d}" for index in range(9)]


def test_a_folder_of_other_things_is_not_taken_over(clip, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(OutputError, match="not a label set"):
        label_video(clip, tmp_path, frames=1)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_removed_frame_leaves_no_file(label_set):
    label_set.remove(NAME)
    assert [path.name for path in label_set.folder.rglob("*.*")] == ["set.json"]
    with pytest.raises(InputError, match="no labelled face"):
        set_examples(label_set)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [(json.dumps({"format": "facegraft-label-set", "version": 2}), "upgrade"), ("[", "damaged")],
)
def test_an_unreadable_manifest_is_named(tmp_path, manifest, message):
    (tmp_path / "set.json").write_text(manifest)
    with pytest.raises(InputError, match=f"set.json: .*{message}"):
        LabelSet.open(tmp_path)


def test_a_name_cannot_lead_out_of_the_set(label_set):
    with pytest.raises(InputError, match="is a path"):
        label_set.mask(f"../masks/{NAME}")


def test_photos_and_masks_alone_make_a_set(portrait, tmp_path):
    mine = LabelSet.open_or_create(tmp_path / "mine")
    mask = np.zeros((256, 256), np.uint8)
    mask[80:160, 90:160] = 255
    for path, pixels in ("images/me.jpg", portrait), ("masks/me.png", mask):
        (mine.folder / path).parent.mkdir()
        Image.fromarray(pixels).save(mine.folder / path)
    (example,) = set_examples(mine)
    x, y = example.landmarks.points_px[1, :2].astype(int)
    assert example.allowed[y, x] == labels.FACE
    assert example.allowed[y, 5] == labels.OTHER | labels.HAIR | labels.SKIN
