"""What the first pass saw, kept on disk so that memory does not grow and a kill loses little."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import OutputError
from facegraft.model.landmarks import Landmarks
from facegraft.perception.panorama import Lens
from facegraft.perception.spots import Spot
from facegraft.video.looks import LOOK_SIZE

PORTRAIT_SIZE = 160
_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS sightings (
    run INTEGER, frame INTEGER, score REAL, change REAL,
    motion BLOB, points BLOB, look BLOB, portrait BLOB, PRIMARY KEY (run, frame)
);
CREATE INDEX IF NOT EXISTS sightings_by_frame ON sightings (frame);
CREATE TABLE IF NOT EXISTS spots (
    id INTEGER PRIMARY KEY, trail INTEGER, frame INTEGER,
    x REAL, y REAL, width REAL, height REAL, roll REAL, strength REAL, lens TEXT
);
CREATE INDEX IF NOT EXISTS spots_by_frame ON spots (frame);
CREATE TABLE IF NOT EXISTS cuts (frame INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS checkpoints (frames INTEGER PRIMARY KEY, is_last INTEGER);
"""
_COLUMNS = "run, frame, score, change, motion, points, look"


@dataclass(frozen=True, eq=False)
class Sighting:
    """One face in one frame, as the landmark network gave it."""

    run: int
    """Names the frames through which the network followed a face without losing it."""
    frame: int
    face: Landmarks
    look: Pixels
    change: float
    """The unlikeness of the look and the one before it in the run; 0 for the first."""
    motion: Floats | None
    """(2, 3), from the frame before it in the run."""


class Store:
    """Only what was added before a `checkpoint` outlives the process."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def add(self, sighting: Sighting, portrait: Pixels | None) -> None:
        arrays = sighting.motion, sighting.face.points_px, sighting.look, portrait
        self._database.execute(
            "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(sighting.run, sighting.frame, sighting.face.score, sighting.change),
                *(None if array is None else array.tobytes() for array in arrays),
            ),
        )

    def add_spot(self, frame: int, spot: Spot, trail: int | None) -> None:
        """Without a `trail` it begins one, which its own row then numbers."""
        numbers = map(float, (*spot.centre_px, *spot.size_px, spot.roll_rad, spot.strength))
        values = trail, frame, *numbers, spot.lens and json.dumps(astuple(spot.lens))
        self._database.execute("INSERT INTO spots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    def add_cut(self, frame: int) -> None:
        self._database.execute("INSERT INTO cuts VALUES (?)", (frame,))

    def checkpoint(self, frames: int, *, is_last: bool) -> None:
        self._database.execute("REPLACE INTO checkpoints VALUES (?, ?)", (frames, is_last))
        self._database.commit()

    def progress(self) -> tuple[int, bool]:
        """How many frames are done, and whether they are all."""
        query = "SELECT coalesce(max(frames), 0), coalesce(max(is_last), 0) FROM checkpoints"
        frames, is_last = self._database.execute(query).fetchone()
        return frames, bool(is_last)

    def run_count(self) -> int:
        query = "SELECT coalesce(max(run) + 1, 0) FROM sightings"
        return int(self._database.execute(query).fetchone()[0])

    def of_run(self, run: int, first: int = 0, last: int = 2**62) -> Iterator[Sighting]:
        return self._sightings("run = ? AND frame BETWEEN ? AND ? ORDER BY frame", run, first, last)

    def in_frame(self, frame: int) -> Iterator[Sighting]:
        return self._sightings("frame = ? ORDER BY run", frame)

    def portrait_near(self, run: int, frame: int) -> tuple[Landmarks, Pixels]:
        """The last portrait of the run up to `frame`, and its frame's landmarks."""
        row = self._database.execute(
            "SELECT points, score, portrait FROM sightings WHERE run = ? AND frame <= ?"
            " AND portrait IS NOT NULL ORDER BY frame DESC LIMIT 1",
            (run, frame),
        ).fetchone()
        pixels = np.frombuffer(row[2], np.uint8).reshape(PORTRAIT_SIZE, PORTRAIT_SIZE, 3)
        return _landmarks(row[0], row[1]), pixels.copy()

    def spots(self, first: int, last: int) -> list[tuple[int, int, Spot]]:
        """Those of these frames, each after its trail and its frame."""
        query = "SELECT * FROM spots WHERE frame BETWEEN ? AND ? ORDER BY frame, id"
        rows = self._database.execute(query, (first, last))
        return [
            (trail or row, frame, Spot((x, y), (width, height), roll, strength, _lens(lens)))
            for row, trail, frame, x, y, width, height, roll, strength, lens in rows
        ]

    def strengths_by_trail(self) -> Iterator[tuple[int, int, float]]:
        """The trail, the frame and the strength of every spot."""
        query = "SELECT coalesce(trail, id), frame, strength FROM spots ORDER BY 1"
        return self._database.execute(query)

    def cuts(self) -> list[int]:
        """The first frame of each shot but the first."""
        return [frame for (frame,) in self._database.execute("SELECT frame FROM cuts ORDER BY 1")]

    def _sightings(self, condition: str, *values: int) -> Iterator[Sighting]:
        rows = self._database.execute(f"SELECT {_COLUMNS} FROM sightings WHERE {condition}", values)
        for run, frame, score, change, motion, points, look in rows:
            yield Sighting(
                run,
                frame,
                _landmarks(points, score),
                np.frombuffer(look, np.uint8).reshape(LOOK_SIZE, LOOK_SIZE),
                change,
                None if motion is None else np.frombuffer(motion, np.float64).reshape(2, 3),
            )


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    try:
        with closing(sqlite3.connect(folder / "sightings.sqlite")) as database:
            yield Store(database)
    except sqlite3.DatabaseError as error:
        raise OutputError(
            f"{folder}: cannot hold the work ({error}); free some space, or delete that folder"
        ) from error


def _lens(text: str | None) -> Lens | None:
    if text is None:
        return None
    frame, *angles_deg = json.loads(text)
    return Lens(tuple(frame), *angles_deg)


def _landmarks(points: bytes, score: float) -> Landmarks:
    return Landmarks(np.frombuffer(points, np.float32).reshape(-1, 3).copy(), score)
