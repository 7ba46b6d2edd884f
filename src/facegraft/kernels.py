"""The one way in which per-pixel and per-vertex loops are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels call no BLAS, which would load SciPy."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """A part of other kernels that runs for each pixel, and so must not cost a call."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(**options, **_OPTIONS)(function)
    with suppress(RuntimeError):  # Numba can write neither beside the package nor in a cache.
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


class _Cache(FunctionCache):
    """That of `cache=True`, which first loads the whole compiler: a quarter of a command's time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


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
