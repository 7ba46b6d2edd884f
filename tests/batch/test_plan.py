from pathlib import Path

import pytest

from facegraft.batch.plan import Task, checked, mirror
from facegraft.errors import InputError, OutputError
from facegraft.jobs.swap.folder import read_pairs


@pytest.fixture(autouse=True)
def _photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["in/a.jpg", "in/deep/b.PNG", "in/c.mp4", "in/notes.txt", "in/.d.jpg", "e.jpg"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def outputs(tasks):
    return [Path(task.output).as_posix() for task in tasks]


def test_a_folder_is_mirrored():
    assert outputs(mirror(["in"], "out")) == ["out/a.jpg", "out/c.mp4", "out/deep/b.PNG"]


def test_among_several_inputs_a_folder_keeps_its_name():
    tasks = mirror(["in/deep", "e.jpg"], "out", output_suffix=".png")
    assert outputs(tasks) == ["out/deep/b.png", "out/e.png"]


def test_earlier_outputs_inside_the_input_folder_are_no_inputs():
    assert outputs(mirror(["in"], "in/deep")) == ["in/deep/a.jpg", "in/deep/c.mp4"]


@pytest.mark.parametrize("folder", ["in", "in/deep/..", "e.jpg", "e.jpg/out", "new.png"])
def test_the_output_must_be_another_folder(folder):
    with pytest.raises(OutputError):
        mirror(["in"], folder)


def test_two_inputs_for_one_output_are_refused_under_any_spelling():
    Path("link").symlink_to("in")
    tasks = [Task.of("e.jpg", output="in/x.jpg"), Task.of("f.jpg", output="link/deep/../x.jpg")]
    with pytest.raises(OutputError, match=r"twice, for e\.jpg and for f\.jpg"):
        checked(tasks)


def test_a_repeated_task_is_done_once():
    assert len(checked([Task.of("e.jpg", output="x.jpg"), Task.of("./e.jpg", output="x.jpg")])) == 1


def test_an_output_that_another_task_or_the_settings_read_is_refused():
    Path("alias.jpg").symlink_to("in/a.jpg")
    writer = Task.of("e.jpg", output="in/a.jpg")
    with pytest.raises(OutputError, match="is an input"):
        checked([writer, Task.of("alias.jpg", output="x.jpg")])
    with pytest.raises(OutputError, match="is an input"):
        checked([writer], [Path("in/a.jpg")])


def test_a_task_that_would_replace_its_own_input_fails_alone():
    tasks = checked([Task.of("e.jpg", output="e.jpg"), Task.of("e.jpg", output="x.jpg")])
    assert [bool(task.fault) for task in tasks] == [True, False]


def test_pairs_are_relative_to_their_table_and_a_short_row_is_at_fault():
    Path("in/pairs.csv").write_text("a.jpg,deep\\b.PNG,new/x.png\na.jpg,c.mp4\n")
    whole, short = read_pairs("in/pairs.csv")
    assert [*map(Path, whole.inputs)] == [Path("in/a.jpg"), Path("in/deep/b.PNG")]
    assert (Path(whole.output), whole.fault) == (Path("in/new/x.png"), "")
    assert short.origin == "pairs.csv line 2"
    assert "has no output" in short.fault


def test_pairs_without_outputs_need_a_folder_and_get_distinct_names():
    Path("pairs.csv").write_text("s.jpg,t.png\ns.jpg,may/1.jpg\ns.jpg,june/1.jpg\n")
    with pytest.raises(InputError, match="-o DIR"):
        read_pairs("pairs.csv")
    names = ["out/s_on_t.png", "out/s_on_may-1.jpg", "out/s_on_june-1.jpg"]
    assert outputs(read_pairs("pairs.csv", "out")) == names


def test_an_output_folder_through_a_loop_of_links_is_refused(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OutputError, match="link that goes nowhere"):
        mirror(tmp_path, tmp_path / "loop" / "out")
