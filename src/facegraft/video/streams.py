"""Work on a stream of frames with only a few of them in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import chain, repeat


def mapped[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], pool: Executor, *, ahead: int
) -> Iterator[Result]:
    """In order, like `pool.map`, which would take in all the items at once."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def with_neighbours[Item](
    items: Iterable[Item], radius: int
) -> Iterator[tuple[Item, list[tuple[Item, Item]]]]:
    """Each item, and the pairs 1, 2... `radius` places before and after it that there are."""
    window: deque[Item | None] = deque(repeat(None, 2 * radius), maxlen=2 * radius + 1)
    for item in chain(items, repeat(None, radius)):
        window.append(item)
        if (middle := window[radius]) is not None:
            pairs = (
                (window[radius - step], window[radius + step]) for step in range(1, radius + 1)
            )
            yield middle, [(a, b) for a, b in pairs if a is not None and b is not None]
