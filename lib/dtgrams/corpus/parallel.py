"""Doing work ahead of its consumer, in a thread or in other processes. Results always keep their order."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many tasks a thread or process is given in advance, so that it never waits for work.
_TASKS_PER_WORKER = 3
# How many results may queue up behind an unfinished one. This bounds the memory that they take.
_MAX_PENDING_RESULTS = 64
_PARENT_CHECK_SECONDS = 0.5


@contextmanager
def read_ahead(read_block: Callable[[], bytes], in_thread: bool) -> Iterator[Iterator[bytes]]:
    """Provide an iterator that calls `read_block` until it returns no bytes.

    With `in_thread`, another thread reads a few blocks in advance. Decompression releases Python's global
    interpreter lock, so that thread can use a second core.
    """
    if not in_thread:
        yield iter(read_block, b"")
        return
    with ThreadPoolExecutor(max_workers=1) as thread:
        pending = deque(thread.submit(read_block) for _ in range(_TASKS_PER_WORKER))

        def next_block() -> bytes:
            pending.append(thread.submit(read_block))
            return pending.popleft().result()

        yield iter(next_block, b"")


def map_in_processes(function: Callable[[Item], Result], items: Iterable[Item], helpers: int) -> Iterator[Result]:
    """Yield `function(item)` for each item, sharing the work with `helpers` extra processes.

    Whenever the extra processes have enough to do, the calling process handles the next item itself.
    """
    if not helpers:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(helpers, context, initializer=_exit_with_process, initargs=(os.getpid(),)) as pool:
        for item in items:
            unfinished = sum(not future.done() for future in pending)
            if unfinished < _TASKS_PER_WORKER * helpers:
                pending.append(pool.submit(function, item))
            else:
                pending.append(_run_in_this_process(function, item))
            while pending and (pending[0].done() or len(pending) > _MAX_PENDING_RESULTS):
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


@contextmanager
def helper_processes(count: int) -> Iterator[Callable[..., Future]]:
    """Yield a function that takes a function and its arguments, and starts the call in one of `count` extra processes.

    Unlike Python's own pools, these processes do not run the user's script again, so it needs no `__main__` guard. All
    processes, including this one, have one thread for linear algebra while the block runs.
    """
    if not count:
        yield _run_in_this_process
        return
    import loky
    from threadpoolctl import threadpool_limits

    # Only this process draws progress bars.
    environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TQDM_DISABLE"), "1")
    pool = loky.ProcessPoolExecutor(count, initializer=_exit_with_process, initargs=(os.getpid(),), env=environment)
    try:
        with threadpool_limits(1):
            yield pool.submit
    finally:
        pool.shutdown(kill_workers=True)


def _run_in_this_process(function: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Return a finished future. An exception is stored in it, so that it is raised only after the earlier results."""
    future: Future[Result] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:
        future.set_exception(error)
    return future


def _exit_with_process(parent_id: int) -> None:
    """Make this extra process exit when its parent does.

    Spark cancels a task by killing its Python worker, whose extra processes would otherwise wait for ever.
    """

    def wait_for_parent() -> None:
        # An orphan gets another parent.
        while os.getppid() == parent_id:
            time.sleep(_PARENT_CHECK_SECONDS)
        os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()
