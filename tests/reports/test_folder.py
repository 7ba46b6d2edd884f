import csv
import io
import math

import pytest

from facegraft.errors import OutputError
from facegraft.reports.folder import as_csv, check_report, write_report


def test_only_an_untouched_report_is_replaced(tmp_path):
    write_report(tmp_path, {"index.html": b"first"})
    (tmp_path / "notes.txt").write_text("mine")
    check_report(tmp_path, ["index.html"], [])
    write_report(tmp_path, {"index.html": b"second"})
    check_report(tmp_path, ["index.html"], [])
    assert (tmp_path / "notes.txt").read_text() == "mine"

    (tmp_path / "index.html").write_text("edited")
    for name in "index.html", "notes.txt":
        with pytest.raises(OutputError, match=f"{name}: exists"):
            check_report(tmp_path, [name], [])
        check_report(tmp_path, [name], [], force=True)


def test_not_even_force_replaces_an_input(tmp_path):
    write_report(tmp_path, {"pairings.csv": b""})
    with pytest.raises(OutputError, match="is an input"):
        check_report(tmp_path, ["pairings.csv"], [tmp_path / "pairings.csv"], force=True)


def test_checking_writes_nothing_and_sees_a_file_in_the_way(tmp_path):
    check_report(tmp_path / "new" / "report", ["index.html"], [])
    assert not list(tmp_path.iterdir())
    (tmp_path / "new").touch()
    with pytest.raises(OutputError, match="new: is a file"):
        check_report(tmp_path / "new" / "report", ["index.html"], [])


def test_text_stays_text_and_numbers_stay_numbers():
    content = as_csv("abcde", [["=1+1", 'a,"b"\nc', -0.5, math.nan, "@Zoë"]])
    _, row = csv.reader(io.StringIO(content.decode(), newline=""))
    assert row == ["'=1+1", 'a,"b"\nc', "-0.5", "", "'@Zoë"]
