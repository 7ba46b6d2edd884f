"""Set-up for the processes that are ours alone: the command and its workers."""

import gc
import logging
import threading

LOADING_S = 2.0


def rest_collector() -> None:
    """Collect no garbage while libraries load: they make very many objects, and no garbage."""
    gc.disable()
    timer = threading.Timer(LOADING_S, gc.enable)
    timer.daemon = True
    timer.start()


def log_to(handler: logging.Handler, level: int) -> None:
    """Send the package's messages, and no other library's, to `handler`."""
    logger = logging.getLogger("facegraft")
    logger.handlers = [handler]
    logger.setLevel(level)
