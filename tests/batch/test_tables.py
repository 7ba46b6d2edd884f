import pytest

from facegraft.batch import tables
from facegraft.batch.tables import read_table
from facegraft.errors import InputError
from facegraft.jobs.swap.folder import PAIR_COLUMNS
from facegraft.reports.folder import as_csv

ROWS = [["a.jpg", "Zoë, b.jpg", "c.jpg"], ["#1.jpg", "e.jpg", "f.jpg"]]


def read(tmp_path, content):
    path = tmp_path / "pairs.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_table(path, PAIR_COLUMNS, required=2))


@pytest.mark.parametrize(
    "text",
    [
        'a.jpg,"Zoë, b.jpg",c.jpg\n#1.jpg,e.jpg,f.jpg',
        "a.jpg;Zoë, b.jpg;c.jpg\r#1.jpg;e.jpg;f.jpg\r",
        "\ufeffSOURCE;Target;Output\r\na.jpg;Zoë, b.jpg;c.jpg\r\n;;\r\n\r\n#1.jpg;e.jpg;f.jpg\r\n",
        "sep=;\nsource;target;output\na.jpg;Zoë, b.jpg;c.jpg\n#1.jpg;e.jpg;f.jpg\n",
        "source\ttarget\toutput\na.jpg\tZoë, b.jpg\tc.jpg\n# later\n#1.jpg\te.jpg\tf.jpg\n",
        'source, target, output\n a.jpg , "Zoë, b.jpg", c.jpg \n#1.jpg, e.jpg, f.jpg,\n',
        "My swaps, May\n\n;output_path;Target file;note;src\n"
        "0;c.jpg;Zoë, b.jpg;x;a.jpg\n1;f.jpg;e.jpg;;#1.jpg\n",
    ],
    ids=["plain", "old mac", "excel", "sep line", "tabs", "typed", "title and other columns"],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, text):
    assert [list(row.cells.values()) for row in read(tmp_path, text)] == ROWS


def test_rows_keep_the_line_numbers_of_the_file(tmp_path):
    rows = read(tmp_path, "source,target\n\na.jpg,b.jpg\n,\nc.jpg\n")
    assert [(row.line, row.cells["target"]) for row in rows] == [(3, "b.jpg"), (5, "")]


def test_files_named_like_columns_are_no_header(tmp_path):
    assert len(read(tmp_path, "source.jpg,target.jpg,output.jpg\n")) == 1


def test_text_that_was_marked_for_a_spreadsheet_comes_back_whole(tmp_path):
    (row,) = read(tmp_path, as_csv(["source", "target"], [["=1+1.jpg", "-b.jpg"]]))
    assert (row.cells["source"], row.cells["target"]) == ("=1+1.jpg", "-b.jpg")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Zoë.jpg,b.jpg\n".encode("cp1252"), "not UTF-8"),
        ("a.jpg,b.jpg\n".encode("utf-16"), "not UTF-8"),
        (b"a.jpg,\0\0\0", "not text"),
        pytest.param(bytes(tables.MAX_LINE), "line 1 is too long", id="no line breaks"),
        ("source,into\na.jpg,b.jpg\n", 'no "target" column'),
    ],
)
def test_a_table_that_cannot_be_understood_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"pairs\.csv: .*{cause}"):
        read(tmp_path, content)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    assert len(read(tmp_path, "a.jpg,b.jpg\n" * 3)) == 3
    with pytest.raises(InputError, match="more than 3 rows"):
        read(tmp_path, "a.jpg,b.jpg\n" * 4)
