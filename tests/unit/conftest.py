import math

import loky
import pytest

from dtgrams import machine
from dtgrams.corpus import parallel
from dtgrams.corpus.synthetic.tutorial import write_corpus
from dtgrams.evaluation import predictions


@pytest.fixture(scope="session")
def compact(tmp_path_factory):
    """Options for commands that parse. The tests share their parses."""
    return "--models", "compact", "--cache", tmp_path_factory.mktemp("parses")


@pytest.fixture(scope="session")
def tutorial(tmp_path_factory):
    """The folders `known`, `unknown` and `bilingual`. Tests only read them."""
    folder = tmp_path_factory.mktemp("tutorial")
    write_corpus(folder)
    return folder


@pytest.fixture(autouse=True)
def no_sharing_by_the_clock(monkeypatch):
    """Keep the machine's speed from deciding whether a test's work goes to other processes."""
    monkeypatch.setattr(parallel, "MIN_SECONDS_PER_HELPER", math.inf)


@pytest.fixture
def start_sharing(monkeypatch):
    """A function that has even the smallest work shared on two cores. It returns a list that gets each pool's size."""
    pool_sizes = []

    class CountedPool(loky.ProcessPoolExecutor):
        def __init__(self, size, **options):
            pool_sizes.append(size)
            super().__init__(size, **options)

    def start():
        monkeypatch.setattr(loky, "ProcessPoolExecutor", CountedPool)
        monkeypatch.setattr(parallel, "MIN_SECONDS_PER_HELPER", 1e-9)
        monkeypatch.setattr(predictions, "MIN_CHARS_FOR_HELPERS", 0)
        monkeypatch.setattr(machine, "usable_cores", lambda: 2)
        # pytest-xdist's workers and the tests themselves may hold much of the memory.
        monkeypatch.setattr(machine, "available_memory", lambda: 100 * machine.GIB)
        return pool_sizes

    return start
