"""What became of one item of a batch."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from facegraft.errors import FacegraftError

log = logging.getLogger(__name__)

WORKER_DIED = "its worker process died each time it was tried, perhaps for want of memory"


@dataclass(frozen=True)
class Outcome[Item, Value]:
    """An item, its place among the items from 0, and either its value or a one-line error."""

    index: int
    item: Item
    value: Value | None = None
    error: str | None = None


def describe_error(error: Exception) -> str:
    """One line for the user. An error that was not written for them keeps its type's name."""
    if isinstance(error, FacegraftError):
        text = str(error)
    elif isinstance(error, OSError) and error.filename:
        text = f"{error.filename}: {error.strerror}"
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.splitlines())


def attempt[Item, Value](
    function: Callable[[Item], Value], item: Item
) -> tuple[Value | None, str | None]:
    """The value and no error, or no value and the error."""
    try:
        return function(item), None
    except Exception as error:
        log.debug("%s failed", item, exc_info=True)
        return None, describe_error(error)
