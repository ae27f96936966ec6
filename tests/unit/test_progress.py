"""Progress in the log, which loops and the pipeline's stages report in the same way."""

import logging
from types import SimpleNamespace

import pytest

from dtgrams import progress


@pytest.fixture
def clock(monkeypatch, caplog):
    """A clock that moves only when the test sets its `seconds`."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    caplog.set_level(logging.INFO, "dtgrams")
    return clock


def test_quick_work_is_silent_and_slow_work_gets_its_count_and_the_time_left(clock, caplog):
    counter = progress.Progress("parse", 1_000, "documents")
    clock.seconds = 1
    counter.add(50)
    assert not caplog.messages
    clock.seconds = 60
    counter.add(50)
    clock.seconds = 61
    counter.add(1)
    [message] = caplog.messages
    assert "100 of 1,000" in message and "9 min" in message


def test_a_loop_reports_as_a_counter_does(clock, caplog):
    counter = progress.Progress("parse", 3, "texts")
    for _ in progress.progress("abc", "parse", "text"):
        clock.seconds += 30
        counter.add(1)
    assert len(caplog.messages) == 6
    assert caplog.messages[0::2] == caplog.messages[1::2]
