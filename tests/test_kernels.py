import logging
import subprocess
import sys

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


def test_a_cached_kernel_runs_without_the_compiler(tmp_path):
    (tmp_path / "roots.py").write_text(
        "import sys, numpy as np; from facegraft.kernels import kernel\n"
        "@kernel\n"
        "def roots(count): return np.sqrt(np.full(count, 4.0))\n"
        "print(roots(3).sum(), 'numba.np.arraymath' in sys.modules)"
    )
    runs = [subprocess.check_output([sys.executable, tmp_path / "roots.py"]) for _ in range(2)]
    assert [run.split() for run in runs] == [[b"6.0", b"True"], [b"6.0", b"False"]]
