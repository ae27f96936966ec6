"""Work that runs ahead of its reader, in a thread or in other processes. Results keep their order."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat, takewhile
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def read_ahead(read: Callable[[], bytes], in_thread: bool) -> Iterator[Iterator[bytes]]:
    """What `read` gives until it gives nothing. Unpacking leaves Python free, so a thread gains a core."""
    if not in_thread:
        yield iter(read, b"")
        return
    with ThreadPoolExecutor(1) as thread:
        yield takewhile(bool, _in_order(thread, lambda _: read(), repeat(None), ahead=2))


def in_processes(function: Callable[[T], R], items: Iterable[T], processes: int) -> Iterator[R]:
    """`map`, in this process if `processes` is 0. Only a few items are on their way at any time."""
    if not processes:
        yield from map(function, items)
        return
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        yield from _in_order(pool, function, items, ahead=4 * processes)


def _in_order(pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """`Executor.map` would take all items at once."""
    waiting: deque[Future[R]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _end_with_parent() -> None:
    """Spark ends a task by killing its worker, whose pool would then wait for ever."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
