import os

import pytest

from facegraft.perception import weights
from facegraft.perception.networks import Network


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_hosts_standard_error_stays_open_while_a_network_loads(monkeypatch, capfd, is_ours):
    interpreter = "ai_edge_litert.interpreter.Interpreter"
    monkeypatch.setattr(f"{interpreter}.allocate_tensors", lambda _: os.write(2, b"meanwhile"))
    monkeypatch.setattr("facegraft.batch.startup.process_is_ours.is_set", lambda: is_ours)
    Network(weights.load(weights.NEAR_DETECTOR))
    assert capfd.readouterr().err == ("" if is_ours else "meanwhile")
