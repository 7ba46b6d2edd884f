"""A customer in many hairstyles, from files to a folder of pictures and a sheet."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facegraft.errors import InputError, OutputError
from facegraft.jobs.output import OutputSettings
from facegraft.jobs.sources import Source, as_donor, inputs_of
from facegraft.jobs.try_on.photo import open_style, style_files, try_on
from facegraft.media.files import PICTURE_SUFFIXES, PathLike
from facegraft.method import AUTO, Method, as_relighting
from facegraft.reports.contact_sheet import contact_sheet, thumbnail
from facegraft.storage.hairstyles import HAIRSTYLE_SUFFIX, describe_hairstyle, file_stem

SHEET = "sheet"
CELL_PX = 320
MAX_STYLES = 1000


@dataclass(frozen=True)
class TriedOn:
    pictures: list[Path]
    sheet: Path | None
    failures: list[str]
    """A message for each style that could not be used."""


def try_on_files(
    customer: Source,
    styles: PathLike | Sequence[PathLike],
    folder: PathLike,
    *,
    method: Method | str = AUTO,
    suffix: str = ".jpg",
    settings: OutputSettings | None = None,
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
) -> TriedOn:
    """Write NAME-1, NAME-2... for the views of each style, and a sheet of them all.

    `styles` are libraries, their files, or photos. One that cannot be used stops no other.
    """
    method, folder, settings = as_relighting(method), Path(folder), settings or OutputSettings()
    files = list(
        dict.fromkeys(style_files([styles] if isinstance(styles, str | os.PathLike) else styles))
    )
    donor = as_donor(customer, method)
    inputs, sheet = [*files, *inputs_of(donor)], folder / f"{SHEET}{suffix}"
    outputs = _plan(files, folder, suffix)
    for path in (sheet, *(path for paths in outputs.values() for path in paths)):
        settings.check_output(path, inputs)

    written, cells, captions, failures = [], [], [], []
    for file in progress(files):
        try:
            style = open_style(file, method=method)
        except InputError as error:
            failures.append(str(error))
            logging.getLogger(__name__).warning("%s", error)
            continue
        results = zip(try_on(donor, style, method=method), outputs[file], strict=True)
        for number, (result, path) in enumerate(results, 1):
            settings.save(result, path)
            written.append(path)
            cells.append(thumbnail(result, CELL_PX, CELL_PX))
            captions.append(f"{style.name} {number}" if len(style.views) > 1 else style.name)
    if cells:
        settings.save(contact_sheet(cells, captions=captions, cell_px=CELL_PX), sheet)
    return TriedOn(written, sheet if cells else None, failures)


def _plan(files: list[Path], folder: Path, suffix: str) -> dict[Path, list[Path]]:
    if folder.is_file() or (not folder.exists() and folder.suffix.lower() in PICTURE_SUFFIXES):
        raise OutputError(f"{folder}: names a file, and a try-on writes several; name a folder")
    if len(files) > MAX_STYLES:
        raise InputError(f"{len(files):,} styles are more than {MAX_STYLES:,}; choose with --style")
    owners: dict[str, Path] = {}
    outputs = {}
    for file in files:
        stem = file_stem(file.stem)
        if (other := owners.setdefault(stem.casefold(), file)) != file:
            raise InputError(f"{file}: has the name of {other}; rename one, or try them apart")
        outputs[file] = [folder / f"{stem}-{n + 1}{suffix}" for n in range(_view_count(file))]
    return outputs


def _view_count(file: Path) -> int:
    try:
        return describe_hairstyle(file).views if file.suffix.lower() == HAIRSTYLE_SUFFIX else 1
    except InputError:
        # Reported in its turn, when the style is opened.
        return 0
