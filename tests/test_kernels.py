import logging

from numba.core.caching import CacheImpl

from facegraft import kernels


def double(number):
    return 2 * number


def test_a_kernel_with_nowhere_to_be_cached_runs_and_says_so(monkeypatch, caplog):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    monkeypatch.setattr(double, "__module__", "facegraft.example")
    kernels._announce.cache_clear()
    with caplog.at_level(logging.INFO, "facegraft"):
        assert kernels.kernel(double)(21) == 42
    assert "set NUMBA_CACHE_DIR" in caplog.text
