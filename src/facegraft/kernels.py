"""The one way in which per-pixel and per-vertex loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {"cache": True, "fastmath": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels call no BLAS, which would load SciPy."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A part of other kernels that runs for each pixel, and so must not cost a call."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("facegraft."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; later runs start at once.")


event.register("numba:compile", _Announcer())
