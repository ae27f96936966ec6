"""Every public name has a docstring whose example runs. Those that need Spark run in tests/spark."""

import pytest

import dtgrams
from examples import NEED_SPARK, run_examples

NAMES = [name for name in dtgrams.__all__ if name not in NEED_SPARK]


@pytest.mark.parametrize("name", NAMES)
def test_the_example_of_a_public_name_runs(name, tutorial, tmp_path, monkeypatch):
    (tmp_path / "tutorial").symlink_to(tutorial)
    monkeypatch.chdir(tmp_path)
    run_examples(getattr(dtgrams, name))
