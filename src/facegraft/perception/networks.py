"""Google's `.tflite` networks, run on one thread each."""

import os
import queue
import struct
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from facegraft.arrays import Floats
from facegraft.batch.startup import process_is_ours

_STDERR = 2
_STDERR_LOCK = threading.Lock()


class Network:
    """A network that any number of threads can call at once: each borrows an interpreter."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        interpreter = self._new_interpreter()
        self._inputs = [tensor["index"] for tensor in interpreter.get_input_details()]
        self._outputs = [tensor["index"] for tensor in interpreter.get_output_details()]
        self._idle.put(interpreter)

    def __call__(self, *inputs: Floats) -> list[Floats]:
        """Inputs are float32 and, like the outputs, have no batch axis."""
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = self._new_interpreter()
        for index, values in zip(self._inputs, inputs, strict=True):
            interpreter.set_tensor(index, values[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index)[0] for index in self._outputs]
        self._idle.put(interpreter)
        return outputs

    def _new_interpreter(self) -> Any:
        litert = import_module("ai_edge_litert.interpreter")
        interpreter = litert.Interpreter(model_content=self._content, num_threads=1)
        with _muted_stderr():
            interpreter.allocate_tensors()
        return interpreter


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """LiteRT announces XNNPACK once from C++, whatever its log level.

    A host program sees that line, since its other threads may be writing to standard error.
    """
    if not process_is_ours.is_set() or sys.stderr is None:  # It is None under pythonw.
        yield
        return
    with _STDERR_LOCK, open(os.devnull, "wb") as sink:  # noqa: PTH123
        original = os.dup(_STDERR)
        os.dup2(sink.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)


def cut(content: bytes, inputs: Sequence[int], outputs: Sequence[int]) -> bytes:
    """The part of a `.tflite` model that computes some of its tensors from others.

    The FlatBuffer is patched where it lies, because LiteRT's generated schema takes longer to
    import than all the networks take to load. Only for files whose hash is known.
    """
    model = bytearray(content)

    def follow(position: int) -> int:
        return position + int(struct.unpack_from("<I", model, position)[0])

    def field(table: int, number: int) -> int:
        layout = table - struct.unpack_from("<i", model, table)[0]
        return table + int(struct.unpack_from("<H", model, layout + 4 + 2 * number)[0])

    def integers(position: int) -> tuple[int, ...]:
        vector = follow(position)
        (length,) = struct.unpack_from("<I", model, vector)
        return struct.unpack_from(f"<{length}i", model, vector + 4)

    # Field numbers: Model.subgraphs is 2, SubGraph.operators 3, and in both SubGraph and Operator
    # inputs are 1 and outputs 2.
    graph = follow(follow(field(follow(0), 2)) + 4)
    first_slot = follow(field(graph, 3)) + 4
    needed = set(outputs)
    kept: list[int] = []
    for number in reversed(range(len(integers(field(graph, 3))))):
        operator = follow(first_slot + 4 * number)
        if needed.intersection(integers(field(operator, 2))):
            needed.update(set(integers(field(operator, 1))).difference(inputs))
            kept.append(operator)
    offsets = [operator - first_slot - 4 * slot for slot, operator in enumerate(reversed(kept))]
    struct.pack_into(f"<{len(kept) + 1}I", model, first_slot - 4, len(kept), *offsets)
    model += bytes(-len(model) % 4)
    for position, tensors in (field(graph, 1), inputs), (field(graph, 2), outputs):
        struct.pack_into("<I", model, position, len(model) - position)
        model += struct.pack(f"<{len(tensors) + 1}i", len(tensors), *tensors)
    return bytes(model)
