import dis
import logging
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from numba.core.caching import Cache, CacheImpl
from numba.extending import is_jitted

from facegraft import kernels

PROGRAM = {
    "constants": "import numpy as np\nGAIN = 2\nTABLE = np.array([10, 20])\n",
    "helper": """
from constants import TABLE
from facegraft.kernels import inlined
@inlined
def look_up(index): return TABLE[index] + 0
""",
    "main": """
from constants import GAIN
from helper import look_up
from facegraft.kernels import kernel
@kernel
def total(index): return _scaled(look_up(index))
@kernel
def _scaled(value): return GAIN * value
""",
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Loads a program of three files afresh. Returns its answer, and whether it was compiled."""
    for name, source in PROGRAM.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def run(index=1):
        try:
            total = import_module("main").total
            return total(index), bool(total.stats.cache_misses)
        finally:
            for name in PROGRAM:
                del sys.modules[name]

    assert run() == (40, True)
    return run


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("constants", "GAIN = 2", "GAIN = 3", (60, True)),
        ("constants", "20", "30", (60, True)),
        ("helper", "+ 0", "+ 1", (42, True)),
        ("constants", "GAIN = 2", "UNUSED = 7\nGAIN = 2", (40, False)),
    ],
)
def test_a_kernel_follows_what_it_takes_from_other_files(start, tmp_path, file, old, new, expected):
    (tmp_path / f"{file}.py").write_text(PROGRAM[file].replace(old, new))
    assert start() == expected


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("length", [0, 100])
def test_a_damaged_cache_is_written_again(start, tmp_path, pattern, length):
    for file in tmp_path.rglob(pattern):
        file.write_bytes(file.read_bytes()[:length])
    assert [start(), start()] == [(40, True), (40, False)]


def test_code_filed_under_other_argument_types_is_not_run(start, tmp_path):
    start(np.uint8(1))
    first, second = sorted(tmp_path.rglob("main.total*.nbc"))
    first.write_bytes(second.read_bytes())
    assert [start(), start()] == [(40, True), (40, False)]


def test_the_cache_serves_where_numbas_private_names_have_changed(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba.core.runtime.nrt", None)
    assert start() == (40, False)


def test_a_full_disk_does_not_stop_a_kernel(start, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Cache, "save_overload", fail)
    assert start(np.uint8(0)) == (20, True)


def test_every_global_that_our_kernels_use_is_in_their_digest():
    package = Path(kernels.__file__).parent
    files = [f for f in package.rglob("*.py") if "from facegraft.kernels" in f.read_text("utf-8")]
    assert files
    for file in files:
        names = vars(
            import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
        )
        ours = [v for v in names.values() if is_jitted(v) and v.__module__ == names["__name__"]]
        order = list(names)
        for each in ours:
            steps = dis.get_instructions(each.py_func)
            for name in {step.argval for step in steps if step.opname == "LOAD_GLOBAL"} & {*names}:
                value = names[name]
                if isinstance(value, ModuleType):
                    assert not value.__name__.startswith("facegraft"), (file, name)
                elif not is_jitted(value) and not isinstance(value, type):
                    assert kernels._as_compiled(value), (file, name)
                    assert order.index(name) < order.index(each.__name__), (file, name)


def test_a_kernel_with_nowhere_to_be_cached_runs_and_says_so(monkeypatch, caplog):
    def double(number):
        return 2 * number

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    double.__module__ = "facegraft.kernels"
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
