"""The one way in which per-pixel and per-vertex loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels call no BLAS, which would load SciPy."""
    compiler = numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
    return cast(Function, compiler(function))
