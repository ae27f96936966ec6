"""Runs the examples in a docstring."""

import doctest

import dtgrams

NEED_SPARK = ("Lake", "demo_lake", "lake_settings", "readable_counts", "run_pipeline")


def run_examples(public_object, **variables):
    """An example sees only `dtgrams` and the given variables, as in a user's own script."""
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(public_object, globs={"dtgrams": dtgrams, **variables}):
        runner.run(example)
    assert runner.tries > 0, "the docstring has no example"
    assert runner.failures == 0
