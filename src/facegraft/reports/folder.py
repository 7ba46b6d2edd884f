"""A report's folder, in which only the untouched files of an earlier report are replaced."""

import csv
import hashlib
import io
import json
import math
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from facegraft.errors import OutputError
from facegraft.media.files import PathLike, refuse_replacing_inputs, write_whole

CHECKSUMS = ".facegraft-report"
"""Lines of SHA-256 and name, as `sha256sum` writes them, for the files that a report wrote."""
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_report(
    folder: PathLike, names: Iterable[str], inputs: Collection[PathLike], *, force: bool = False
) -> None:
    """Raise now whatever would stop those files being written after the work."""
    folder = Path(folder)
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise OutputError(f"{nearest}: is a file, and a report is a folder; pick another name")
        tempfile.TemporaryFile(dir=nearest).close()
        record = folder / CHECKSUMS
        ours = record.read_text(errors="replace") if record.exists() else ""
        for path in filter(Path.exists, (folder / name for name in names)):
            refuse_replacing_inputs(path, inputs)
            if _checksum(path.name, path.read_bytes()) not in ours and not force:
                raise OutputError(
                    f"{path}: exists, and is not as a report left it; "
                    "pick another folder, or pass --force to replace it"
                )
    except OSError as error:
        raise OutputError(
            f"{folder}: cannot hold the report ({error.strerror}); pick another folder"
        ) from error


def write_report(folder: PathLike, files: Mapping[str, bytes]) -> None:
    """Write each name's content. Call `check_report` before the work that makes it."""
    record = Path(folder, CHECKSUMS)
    earlier = record.read_text(errors="replace").splitlines(True) if record.exists() else []
    lines = dict.fromkeys([*earlier, *(_checksum(*entry) for entry in files.items())])
    # The record goes first and keeps its old lines, so an interrupted report can be run again.
    for name, content in {CHECKSUMS: "".join(lines).encode(), **files}.items():
        write_whole(Path(folder, name), content)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8. Text that a spreadsheet would run gets an apostrophe, and NaN an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([header, *([_cell(value) for value in row] for row in rows)])
    return text.getvalue().encode(errors="replace")


def as_json(figures: object) -> bytes:
    return (json.dumps(figures, indent=2, allow_nan=False) + "\n").encode()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 6)
    if isinstance(value, str | Path) and str(value).lstrip(" ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def _checksum(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n"
