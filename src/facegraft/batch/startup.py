"""Set-up for the processes that are ours alone: the command and its workers."""

import ctypes
import gc
import logging
import signal
import sys
import threading

LOADING_S = 2.0
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
BLAS_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
process_is_ours = threading.Event()
"""Set where no host program shares the process, so that its standard error may be redirected."""


def take_over_process() -> None:
    """Change what belongs to the whole process. The library never does this to its host."""
    process_is_ours.set()
    rest_collector()
    keep_freed_memory()
    unwind_on_terminate()


def rest_collector() -> None:
    """Collect no garbage while libraries load: they make very many objects, and no garbage."""
    gc.disable()
    timer = threading.Timer(LOADING_S, gc.enable)
    timer.daemon = True
    timer.start()


def keep_freed_memory() -> None:
    """Have glibc reuse large buffers: faulting in fresh pages is a tenth of a large swap's time."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 128 << 20)


def unwind_on_terminate() -> None:
    """End on SIGTERM as on Ctrl-C, through the clean-up that removes half-written files.

    Closing the terminal does the same, except under `nohup`.
    """
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def log_to(handler: logging.Handler, level: int) -> None:
    """Send the package's messages, and no other library's, to `handler`."""
    logger = logging.getLogger("facegraft")
    logger.handlers = [handler]
    logger.setLevel(level)
