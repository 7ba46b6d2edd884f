"""The one way in which per-pixel and per-vertex loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels call no BLAS, which would load SciPy."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A part of other kernels that runs for each pixel, and so must not cost a call."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, **options: Any) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **options, **_OPTIONS)(function))
    except RuntimeError:  # Numba can write neither beside the package nor in the user's cache.
        return cast(Function, numba.njit(**options, **_OPTIONS)(function))


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("facegraft."):
            _announce(is_kept=dispatcher.stats.cache_path is not None)

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _announce(*, is_kept: bool) -> None:
    log = logging.getLogger(__name__)
    if is_kept:
        log.info("Compiling for this processor; later runs start at once.")
    else:
        log.warning(
            "Compiling for this processor, as every run will;"
            " set NUMBA_CACHE_DIR to a folder that can be written."
        )


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
