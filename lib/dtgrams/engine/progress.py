"""Progress messages."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from dtgrams.progress import duration, log

TICK_SECONDS = 60


class Progress:
    def __init__(self, stage: str, total: int, unit: str) -> None:
        self.stage, self.total, self.unit = stage, total, unit
        self.done = 0
        self._began = time.monotonic()

    def add(self, count: int) -> None:
        self.done += count
        if 0 < self.done < self.total:
            left = (time.monotonic() - self._began) * (self.total / self.done - 1)
            log.info(f"{self.stage}: {self.done:,} of {self.total:,} {self.unit}, about {duration(left)} left")


@contextmanager
def ticking(describe: Callable[[], str]) -> Iterator[None]:
    """Log a line each minute while one long Spark job runs."""
    stop, began = threading.Event(), time.monotonic()

    def tick() -> None:
        while not stop.wait(TICK_SECONDS):
            # Progress is not worth failing for.
            with suppress(Exception):
                log.info(f"{describe()} after {duration(time.monotonic() - began)}")

    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
