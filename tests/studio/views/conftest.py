import pytest

from tests.studio.simulation import simulated_page


@pytest.fixture
def page(tmp_path):
    with simulated_page(tmp_path) as page:
        yield page
