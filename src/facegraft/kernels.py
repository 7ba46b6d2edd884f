"""The one way in which per-pixel and per-vertex loops are compiled.

A kernel may use the other kernels and the constants that its module imports by name, or defines
above it. A change to any of them compiles it again.
"""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from enum import EnumType
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

_OPTIONS: dict[str, Any] = {"fastmath": True, "nogil": True, "error_model": "numpy"}


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels call no BLAS, which would load SciPy."""
    return cast(Function, _compiled(function, _OPTIONS))


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """A part of other kernels that runs for each pixel, and so must not cost a call."""
    return cast(Function, _compiled(function, _OPTIONS | {"forceinline": True}))


def _compiled(function: Any, options: dict[str, Any]) -> Any:
    # Numba notices changes in the kernel's own file only, but names its cache after the kernel.
    function.__qualname__ += f"_{_digest(function, options)}"
    try:
        compiled: Any = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Numba can write neither beside the package nor in a cache.
        return numba.njit(**options)(function)
    with suppress(AttributeError):
        compiled._cache = _Cache(compiled._cache)
    return compiled


def _digest(function: Any, options: dict[str, Any]) -> str:
    """A hash of all that Numba may build into the kernel's machine code."""
    digest = hashlib.sha256(repr(options).encode())
    with suppress(OSError):  # A frozen program has no source, and Numba watches the program.
        digest.update(Path(function.__code__.co_filename).read_bytes())
    for value in function.__globals__.values():
        digest.update(_as_compiled(value))
    return digest.hexdigest()[:12]


def _as_compiled(value: Any) -> bytes:
    """What a kernel would take from this global. It is empty for one that no kernel can use."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if isinstance(value, tuple | EnumType):
        return b"(%b)" % b",".join(map(_as_compiled, value))
    if isinstance(value, int | float | np.generic):
        return f"{value!r};".encode()
    return str(value.py_func.__qualname__).encode() if is_jitted(value) else b""


class _Cache:
    """Numba's cache, made quicker to load, and able to recover from a damaged file.

    This leans on Numba's private names. Where they have changed, Numba's own way is used.
    """

    def __init__(self, numbas: Any) -> None:
        self._numbas = numbas

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numbas, name)

    def load_overload(self, *request: Any) -> Any:
        for load in self._load_without_compiler, self._numbas.load_overload:
            with suppress(Exception):  # Unpickling a damaged file can raise anything.
                return load(*request)
        with suppress(OSError):
            self._numbas.flush()
        return None

    def save_overload(self, *result: Any) -> None:
        with suppress(Exception):  # A full disk only means compiling again next time.
            self._numbas.save_overload(*result)

    def _load_without_compiler(self, argument_types: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, which is a quarter of a command's time."""
        from numba.core.runtime.nrt import rtsys

        rtsys.initialize(context)
        loaded = self._numbas._load_overload(argument_types, context)
        # Workers that compile at once can file their code under each other's argument types.
        return loaded if loaded and loaded.signature.args == tuple(argument_types) else None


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
