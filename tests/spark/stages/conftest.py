"""Fixtures that tell what a lake's stages did. They read the lake's state file, and start no Spark job."""

import json
from typing import NamedTuple

import pytest


class StageRun(NamedTuple):
    """A stage's latest run. `status` is `done`, `failed`, or `skipped` if the stage found nothing changed."""

    status: str
    read: int
    written: int
    dropped: dict[str, int]


@pytest.fixture
def lake_status(spark, dtgrams):
    """A function that returns what `dtgrams status --json` prints for a lake."""

    def call(lake):
        return json.loads(dtgrams("status", "--lake", lake, "--json", spark=spark).out)

    return call


@pytest.fixture
def ledger(lake_status):
    """A function that returns the latest `StageRun` of each of a lake's stages, by the stage's name."""

    def call(lake):
        stages = lake_status(lake)["stages"]
        return {name: StageRun(*(run[field] for field in StageRun._fields)) for name, run in stages.items()}

    return call
