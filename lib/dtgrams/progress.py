"""Progress on standard error: a bar on a terminal, and elsewhere a line in the log now and then."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("dtgrams")

SECONDS_BETWEEN_LINES = 10


def progress(items: Iterable[T], task: str, unit: str, total: int | None = None) -> Iterator[T]:
    """The items, counted as they are used. `total` is needed if they have no length."""
    total = len(items) if isinstance(items, Sized) else total
    if sys.stderr.isatty():
        yield from tqdm(items, task, total, leave=False, unit=unit)
        return
    said = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - said >= SECONDS_BETWEEN_LINES:
            log.info(f"{task}: {done:,} of {total:,} {unit}s")
            said = time.monotonic()


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
