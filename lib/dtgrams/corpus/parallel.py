"""Doing work ahead of its consumer, in a thread or in other processes. Results always keep their order."""

import multiprocessing
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from dtgrams import machine

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many tasks a thread or process is given in advance, so that it never waits for work.
_TASKS_PER_WORKER = 3
# How many results may queue up behind an unfinished one. This bounds the memory that they take.
_MAX_PENDING_RESULTS = 64
_PARENT_CHECK_SECONDS = 0.5
# An extra process takes seconds to import its libraries and fill its caches, so each must have this much work left.
MIN_SECONDS_PER_HELPER = 5.0

# In an extra process, the function that it was started for.
_helper_function: Callable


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
    with helper_processes(function, helpers) as submit:
        for item in items:
            unfinished = sum(not future.done() for future in pending)
            if unfinished < _TASKS_PER_WORKER * helpers:
                pending.append(submit(item))
            else:
                pending.append(_run_in_this_process(function, item))
            while pending and (pending[0].done() or len(pending) > _MAX_PENDING_RESULTS):
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def map_on_spare_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `function(item)` for each item. If the first items show that the rest will take long, share them."""
    seconds = []
    for done, item in enumerate(items, start=1):
        start = time.monotonic()
        result = function(item)
        seconds.append(time.monotonic() - start)
        yield result
        # The first item fills the caches, and so says little about the others.
        if done == 1:
            continue
        seconds_left = (len(items) - done) * sum(seconds[1:]) / (done - 1)
        wanted = int(seconds_left / MIN_SECONDS_PER_HELPER)
        if wanted and (helpers := possible_helpers(wanted, machine.memory_of_this_process())):
            yield from map_in_processes(function, items[done:], helpers)
            return


def possible_helpers(wanted: int, bytes_each: int) -> int:
    """Return how many of the wanted extra processes there are cores and memory for."""
    # In a worker of a user's pool, such as scikit-learn's with `n_jobs`, the other cores are taken.
    if multiprocessing.parent_process() is not None:
        return 0
    return max(0, min(wanted, machine.usable_cores() - 1, machine.available_memory() // bytes_each - 1))


@contextmanager
def helper_processes(function: Callable[[Item], Result], count: int) -> Iterator[Callable[[Item], Future[Result]]]:
    """Start `count` extra processes, and yield a function that has one of them call `function` on an item.

    Each process gets one copy of `function`, whose caches last from item to item. Unlike Python's own pools, these
    processes do not run the user's script again, so it needs no `__main__` guard. All processes, including this one,
    have one thread for linear algebra while the block runs.
    """
    if not count:
        yield partial(_run_in_this_process, function)
        return
    import cloudpickle
    import loky
    from threadpoolctl import threadpool_limits

    # Only this process draws progress bars.
    environment = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "TQDM_DISABLE"), "1")
    # loky would take a growing cache for a leak, and restart the process.
    environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = str(machine.total_memory())
    # Starting a process waits until it has read its arguments. As bytes, it reads them before it imports anything.
    arguments = (cloudpickle.dumps(function), os.getpid())
    pool = loky.ProcessPoolExecutor(count, initializer=_start_helper, initargs=arguments, env=environment)
    try:
        with threadpool_limits(1):
            yield partial(pool.submit, _call_helper_function)
    finally:
        pool.shutdown(kill_workers=True)


def _start_helper(pickled_function: bytes, parent_id: int) -> None:
    global _helper_function
    _exit_with_process(parent_id)
    _helper_function = pickle.loads(pickled_function)


def _call_helper_function(item: object) -> object:
    return _helper_function(item)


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
