"""Work that runs ahead of its reader, in a thread or in other processes. Results keep their order."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AHEAD, _MOST_WAITING = 3, 64


@contextmanager
def read_ahead(read: Callable[[], bytes], in_thread: bool) -> Iterator[Iterator[bytes]]:
    """What `read` gives until it gives nothing. Unpacking leaves Python free, so a thread gains a core."""
    if not in_thread:
        yield iter(read, b"")
        return
    with ThreadPoolExecutor(1) as thread:
        waiting = deque(thread.submit(read) for _ in range(_AHEAD))

        def take() -> bytes:
            waiting.append(thread.submit(read))
            return waiting.popleft().result()

        yield iter(take, b"")


def in_processes(function: Callable[[T], R], items: Iterable[T], helpers: int) -> Iterator[R]:
    """`map`, shared with some other processes. This one takes an item itself whenever they have enough."""
    if not helpers:
        yield from map(function, items)
        return
    waiting: deque[Future[R]] = deque()
    with ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        for item in items:
            has_room = sum(not each.done() for each in waiting) < _AHEAD * helpers
            waiting.append(pool.submit(function, item) if has_room else _done_here(function, item))
            while waiting and (waiting[0].done() or len(waiting) > _MOST_WAITING):
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _done_here(function: Callable[[T], R], item: T) -> Future[R]:
    """An error too waits for its turn."""
    future: Future[R] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:
        future.set_exception(error)
    return future


def _end_with_parent() -> None:
    """Spark ends a task by killing its worker, whose pool would then wait for ever."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
