"""The hidden folder beside an output, in which a video's job keeps its work until it is done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from os import fsencode
from pathlib import Path

from filelock import FileLock, Timeout

from facegraft.errors import InputError, ModelError, OutputError

_log = logging.getLogger(__name__)


@contextmanager
def workspace(output: Path, fingerprint: str) -> Iterator[Path]:
    """A folder with whatever an unfinished job of this output and fingerprint left in it.

    It goes when the job ends, unless running the job again could finish it.
    """
    home = output.with_name(f".facegraft-resume-{sha256(fsencode(output.name)).hexdigest()[:12]}")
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
    except (InputError, ModelError):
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
