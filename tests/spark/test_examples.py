"""The docstring examples of the public names that need Spark."""

import pytest

import dtgrams
import dtgrams.spark
from examples import NEED_SPARK, run_examples

NAMES = [(dtgrams, name) for name in NEED_SPARK] + [(dtgrams.spark, name) for name in dir(dtgrams.spark)]


@pytest.mark.parametrize(("module", "name"), NAMES, ids=[name for _, name in NAMES])
def test_the_example_of_a_public_name_runs(module, name, spark, built, copy, monkeypatch):
    (copy.parent / "dumps").symlink_to(built / "dumps")
    monkeypatch.chdir(copy.parent)
    run_examples(getattr(module, name), spark=spark)
