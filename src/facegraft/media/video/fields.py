"""Interlaced frames. Each field is a moment of its own, and is edited as a whole picture."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise
from typing import Literal

import av
import numpy as np
from av.filter import Graph

from facegraft.arrays import Floats

FieldOrder = Literal["tff", "bff"]
"""Whether the top or the bottom field is shown first."""

# By FFmpeg's numbers for what a container states.
_STATED: dict[int, FieldOrder] = {2: "tff", 3: "bff", 4: "tff", 5: "bff"}
_PROBED_FRAMES = 12
_CLEARLY_MORE = 1.1


def field_order_of(
    first: av.VideoFrame, following: Iterable[av.VideoFrame], stream: av.VideoStream
) -> FieldOrder | None:
    """By the first frame's flags, or else by the stream's. None if it is progressive."""
    stated = _STATED.get(stream.codec_context.field_order)
    if not first.interlaced_frame:
        return stated
    # PyAV shows the order of a frame's fields only through a filter.
    is_top_first = any(_filtered([first], "select", "eq(interlace_type,TOPFIRST)"))
    flagged: FieldOrder = "tff" if is_top_first else "bff"
    if stated in (None, flagged):
        return flagged
    # FFmpeg with x264 writes files that say both, and either may be the true one.
    return _order_by_motion([first, *islice(following, _PROBED_FRAMES)]) or flagged


def _order_by_motion(images: Iterable[av.VideoFrame]) -> FieldOrder | None:
    """A frame's later field is like the next frame's earlier one. None if too little moves."""
    if_top_first = if_bottom_first = 0.0
    for (top, bottom), (next_top, next_bottom) in pairwise(map(_aligned_fields, images)):
        if top.shape == next_top.shape:
            if_top_first += np.abs(bottom - next_top).mean()
            if_bottom_first += np.abs(top - next_bottom).mean()
    if if_bottom_first > _CLEARLY_MORE * if_top_first:
        return "tff"
    return "bff" if if_top_first > _CLEARLY_MORE * if_bottom_first else None


def _aligned_fields(image: av.VideoFrame) -> tuple[Floats, Floats]:
    """The luma of the top and of the bottom field, both at the bottom field's lines."""
    luma = image.to_ndarray(format="gray").astype(np.float32)
    return (luma[:-2:2] + luma[2::2]) / 2, luma[1:-1:2]


def after_crop(order: FieldOrder | None, top_lines: int) -> FieldOrder | None:
    """An odd crop, as ProRes has, makes the bottom field the top one. This is its own inverse."""
    if order is None or top_lines % 2 == 0:
        return order
    return "tff" if order == "bff" else "bff"


def separated(images: Iterable[av.VideoFrame], order: FieldOrder) -> Iterator[av.VideoFrame]:
    """Two for each. A field keeps its own lines, and gets the others from the frames around it."""
    return _filtered(images, "bwdif", f"mode=send_field:parity={order}:deint=all")


def woven(first: av.VideoFrame, second: av.VideoFrame, order: FieldOrder) -> av.VideoFrame:
    """The inverse of `separated`, flagged as interlaced. It may write into `first`."""
    first.make_writable()
    lines = slice(int(order == "tff"), None, 2)
    for planes in zip(first.planes, second.planes, strict=True):
        own, other = (np.asarray(plane).reshape(plane.height, -1) for plane in planes)
        width = min(own.shape[1], other.shape[1])
        own[lines, :width] = other[lines, :width]
    return next(_filtered([first], "setfield", order))


def _filtered(images: Iterable[av.VideoFrame], name: str, options: str) -> Iterator[av.VideoFrame]:
    graph = Graph()
    graph.threads = 1
    for image in images:
        if not graph.configured:
            source = graph.add_buffer(image, time_base=Fraction(1))
            graph.link_nodes(source, graph.add(name, options), graph.add("buffersink")).configure()
        graph.vpush(image)
        yield from _ready(graph)
    if graph.configured:
        graph.vpush(None)
        yield from _ready(graph)


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()
