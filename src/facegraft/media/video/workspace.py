"""The hidden folder beside an output, in which a video's job keeps its work until it is done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from os import fsencode
from os.path import realpath
from pathlib import Path

from filelock import FileLock, Timeout

from facegraft.errors import InputError, ModelError, OutputError

_log = logging.getLogger(__name__)


@contextmanager
def workspace(output: Path, fingerprint: str) -> Iterator[Path]:
    """A folder with whatever an unfinished job of this output and fingerprint left in it.

    It goes when the job ends, unless running the job again could finish it.
    """
    home = _home_of(output)
    folder, lock = home / fingerprint, FileLock(home / "lock", blocking=False)
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise OutputError(f"{output}: another job is writing it; wait for that one") from None
    except OSError as error:
        cause = error.strerror
        raise OutputError(f"{output}: cannot be written ({cause}); pick another place") from error
    is_over = False
    try:
        for stale in home.iterdir():
            if stale.is_dir() and stale != folder:
                shutil.rmtree(stale)
        folder.mkdir(exist_ok=True)
        yield folder
        is_over = True
    except InputError, ModelError:
        is_over = True
        raise
    except KeyboardInterrupt:
        _log.info("%s: the work so far is in %s; the same command goes on", output, home.name)
        raise
    finally:
        lock.release()
        if is_over:
            with suppress(OSError):
                shutil.rmtree(home)


def apart_from(output: Path) -> Path:
    """A stand-in for `output` in the user's state folder, for work that must not lie beside it."""
    from platformdirs import user_state_path

    return user_state_path("facegraft", appauthor=False) / _digest(realpath(output))


def discard_work(output: Path) -> None:
    """Remove all that a stopped job has left for `output`, which can then not be resumed."""
    for each in (output, apart_from(output)):
        shutil.rmtree(_home_of(each), ignore_errors=True)


def _home_of(output: Path) -> Path:
    return output.with_name(f".facegraft-resume-{_digest(output.name)[:12]}")


def _digest(name: str) -> str:
    return sha256(fsencode(name)).hexdigest()
