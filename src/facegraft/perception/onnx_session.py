"""ONNX networks, run quietly on one thread each."""

import os
from pathlib import Path
from typing import Any

from facegraft.errors import ModelError

_FATAL_ONLY = 4


def open_session(path: Path, content: bytes | None = None) -> Any:
    """An `onnxruntime.InferenceSession` on the CPU, which any number of threads may run.

    `content`, such as an edited copy of the file, is run in its place.
    """
    if not path.is_file():
        raise ModelError(f"{path}: no such model file; check the path")
    # The runtime reads this as it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    try:
        return onnxruntime.InferenceSession(
            content or path, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # The runtime's errors share no narrower base.
        cause = " ".join(str(error).rpartition(" : ")[2].split())
        raise ModelError(
            f"{path}: is not an ONNX model that can be run; fetch or export it again ({cause})"
        ) from error
