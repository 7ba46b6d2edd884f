"""The key: a table of who is who, and beside it the secret that turns names into faces.

A user's table is only read. One that does not exist is written by clustering, with each face's
embedding, so that later runs can add files to the people that it knows.
"""

import hmac
import logging
import os
import secrets
import unicodedata
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from facegraft.batch.fingerprint import digest_file
from facegraft.batch.tables import Row, folded, read_table
from facegraft.errors import InputError, OutputError
from facegraft.jobs.anonymize.key.columns import COLUMNS, DIGEST
from facegraft.jobs.anonymize.listing import Listing, whole_number
from facegraft.jobs.anonymize.outcome import Pseudonym, SearchKind
from facegraft.media.files import write_whole

if TYPE_CHECKING:
    from facegraft.batch.files import BatchOptions

SECRET_BYTES = 32

_log = logging.getLogger(__name__)


def secret_path(key: Path) -> Path:
    return key.with_name(f"{key.name}.secret")


def pseudonyms_from(
    key: Path,
    listing: Listing,
    recognizer: Path | None,
    options: "BatchOptions",
    search: SearchKind = "full",
) -> dict[str, list[Pseudonym]]:
    """By input."""
    rows = _read(key, listing) if key.exists() else []
    typed = [row for row in rows if not row.cells[DIGEST]]
    named = _typed_by_file(key, typed, listing)
    if rows and len(typed) == len(rows):
        _check_coverage(key, typed, listing, [file for file in listing.files if file not in named])
    elif key.exists() and not rows:
        raise InputError(f"{key}: has no rows; fill in file and person, or delete it to cluster")
    else:
        _check_coverage(key, typed, listing, [])
        # Only clustering needs the networks.
        from facegraft.jobs.anonymize.key.growth import grown

        digests = {file: digest_file(file) for file in listing.files}
        by_digest: dict[str, list[Row]] = {}
        for row in grown(key, rows, digests, recognizer, options, search):
            by_digest.setdefault(row.cells[DIGEST], []).append(row)
        # Of two rows about one face the later counts, so the user's come last.
        for file, digest in digests.items():
            named[file] = [*(by_digest.get(digest, []) if digest else []), *named.get(file, [])]
    secret = _secret(secret_path(key))
    return {
        file: [_pseudonym(key, row, secret) for row in own if row.cells["person"]]
        for file, own in named.items()
    }


def _read(key: Path, listing: Listing) -> list[Row]:
    """The rows, with each name in one Unicode form, since the name decides the face."""
    rows, spellings = [], dict[str, Row]()
    for row in read_table(key, COLUMNS, required=2, is_data=partial(listing.has_any, table=key)):
        person = unicodedata.normalize("NFC", row.cells["person"])
        rows.append(replace(row, cells=row.cells | {"person": person}))
        first = spellings.setdefault(folded(person), rows[-1])
        if first.cells["person"] != person:
            raise InputError(
                f"{key}: line {first.line} has {first.cells['person']!r} and line {row.line} has "
                f"{person!r}; spell one person alike, and give two people different names"
            )
    return rows


def _typed_by_file(key: Path, rows: list[Row], listing: Listing) -> dict[str, list[Row]]:
    named: dict[str, dict[tuple[str, ...], Row]] = {}
    for row in rows:
        face = tuple(row.cells[column] for column in ("face", "x", "y"))
        for file in listing.named_by(row.cells["file"], key):
            earlier = named.setdefault(file, {}).setdefault(face, row)
            if earlier.cells["person"] != row.cells["person"]:
                raise InputError(
                    f"{key}: lines {earlier.line} and {row.line} give one face of {file} to two "
                    "people; tell faces apart with a face column"
                )
    return {file: list(faces.values()) for file, faces in named.items()}


def _check_coverage(key: Path, typed: list[Row], listing: Listing, unnamed: list[str]) -> None:
    """A key may serve several runs, but a row about no file beside a file in no row is a slip."""
    if unnamed == listing.files:
        raise InputError(f"{key}: names none of the inputs; give their paths within IN")
    lost = [
        row
        for row in typed
        if not listing.named_by(row.cells["file"], key)
        and not any(map(os.path.exists, listing.places_of(row.cells["file"], key)))
    ]
    if lost:
        fault = f"{key}, line {lost[0].line}: there is no file {lost[0].cells['file']!r}"
        if unnamed:
            raise InputError(
                f"{fault}, and no row names {unnamed[0]}; correct the row or delete it"
            )
        _log.warning("%s; rows that name no file: %d", fault, len(lost))
    if unnamed:
        _log.warning(
            "%s: does not name %d of the files, such as %s; each gets faces of its own",
            *(key, len(unnamed), unnamed[0]),
        )


def _pseudonym(key: Path, row: Row, secret: bytes) -> Pseudonym:
    cells, where = row.cells, f"{key}, line {row.line}"
    number = whole_number(cells, "face", where) if cells["face"] else None
    place_px = None
    if cells["x"] or cells["y"]:
        place_px = whole_number(cells, "x", where), whole_number(cells, "y", where)
    own = hmac.new(secret, cells["person"].encode(), "sha256").hexdigest()
    return Pseudonym(cells["person"], own, number, place_px)


def _secret(path: Path) -> bytes:
    """Without it, anyone could draw the face of each name that they guess, and compare."""
    try:
        if not path.exists():
            write_whole(path, f"{secrets.token_hex(SECRET_BYTES)}\n".encode(), private=True)
            _log.info("%s: is new; keep it with the key, or people get other faces", path)
        secret = path.read_bytes().strip()
    except OSError as error:
        raise OutputError(
            f"{path}: cannot hold the key's secret ({error.strerror}); move the key elsewhere"
        ) from error
    if len(secret) < SECRET_BYTES:
        raise InputError(f"{path}: is cut short; restore it, or delete it to draw all faces anew")
    return secret
