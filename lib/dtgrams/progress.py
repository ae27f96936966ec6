"""Reporting the progress of long work, in the `dtgrams` log or as a bar on a terminal."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("dtgrams")

SECONDS_BETWEEN_LINES = 10
_MINUTE = 60
_HOUR = 3_600


class Progress:
    """Counts finished work, and logs the count and the time left at most every `SECONDS_BETWEEN_LINES` seconds.

    Args:
        task: The name that each line starts with, such as `parse`.
        total: How many units there are, or None if that is unknown.
        units: What is counted, in the plural, such as `documents`.
    """

    def __init__(self, task: str, total: int | None, units: str) -> None:
        self.task = task
        self.total = total
        self.units = units
        self.done = 0
        self._start_time = time.monotonic()
        self._last_line_time = self._start_time

    def add(self, count: int) -> None:
        """Record that `count` more units are finished."""
        self.done += count
        now = time.monotonic()
        if self.done and now - self._last_line_time >= SECONDS_BETWEEN_LINES:
            log.info(f"{self.task}: {self._describe(now - self._start_time)}")
            self._last_line_time = now

    def _describe(self, seconds_elapsed: float) -> str:
        if self.total is None:
            return f"{self.done:,} {self.units}"
        text = f"{self.done:,} of {self.total:,} {self.units}"
        seconds_left = seconds_elapsed * (self.total / self.done - 1)
        if seconds_left >= 1:
            text += f", about {format_duration(seconds_left)} left"
        return text


def progress(items: Iterable[T], task: str, unit: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, and report how many have been used: as a bar on a terminal, and otherwise in the log.

    Args:
        items: The items of a loop.
        task: The name of the work, such as `parse`.
        unit: What an item is, in the singular, such as `text`.
        total: The number of items, if they have no length.
    """
    if isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty():
        yield from tqdm(items, task, total, leave=False, unit=unit)
        return
    counter = Progress(task, total, f"{unit}s")
    for item in items:
        yield item
        counter.add(1)


@contextmanager
def logging_every_minute(describe: Callable[[], str]) -> Iterator[None]:
    """Log the result of `describe` once a minute while the block runs.

    Use this around work that cannot be counted as it goes, such as one long Spark job.
    """
    block_ended = threading.Event()
    start_time = time.monotonic()

    def log_until_block_ends() -> None:
        while not block_ended.wait(_MINUTE):
            # A progress message is not worth failing for.
            with suppress(Exception):
                log.info(f"{describe()} after {format_duration(time.monotonic() - start_time)}")

    threading.Thread(target=log_until_block_ends, daemon=True).start()
    try:
        yield
    finally:
        block_ended.set()


def format_duration(seconds: float) -> str:
    """Return a rounded duration, such as `45 s`, `12 min` or `2.5 h`."""
    if seconds < 2 * _MINUTE:
        return f"{seconds:.0f} s"
    if seconds < 2 * _HOUR:
        return f"{seconds / _MINUTE:.0f} min"
    return f"{seconds / _HOUR:.1f} h"
