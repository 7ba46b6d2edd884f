import os
import shutil
from pathlib import Path

import pytest

from facegraft.batch.startup import BLAS_THREAD_LIMITS
from facegraft.media.files import write_whole
from facegraft.perception import weights

# As in the command and its workers: the number of threads changes how BLAS rounds.
os.environ.update(dict.fromkeys(BLAS_THREAD_LIMITS, "1"))

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "needs the data in ../shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, clips and the judge, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _models_from_shared():
    """Puts the hub's models that ../shared has where a download would, so no test needs the hub."""
    for model in weights.MODELS:
        copy = SHARED / "models" / model.file_name
        if copy.is_file() and not weights.locate(model):
            weights.models_folder().mkdir(parents=True, exist_ok=True)
            write_whole(weights.models_folder() / copy.name, copy.read_bytes())


@pytest.fixture(scope="session")
def tool():
    """`tool("exiftool")` is that program's path. Without it a test skips, or in CI fails."""

    def find(name):
        if path := shutil.which(name):
            return path
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} on the PATH")

    return find


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path_factory, monkeypatch):
    """Keeps the records of the tests' batches out of the user's state folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


def pytest_terminal_summary(terminalreporter):
    """A run without ../shared can pass, but never in silence."""
    skipped = [
        each for each in terminalreporter.stats.get("skipped", []) if NO_SHARED in each.longrepr[2]
    ]
    if skipped:
        title = f"NOT TESTED: {len(skipped)} tests need {SHARED}, which is missing"
        terminalreporter.section(title, "!", red=True, bold=True)
        for report in skipped:
            terminalreporter.line(report.nodeid)
