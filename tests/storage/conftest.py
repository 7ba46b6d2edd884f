import pytest

from facegraft import reconstruct, sample_paths


@pytest.fixture(scope="session")
def face():
    return reconstruct(sample_paths()[0])
