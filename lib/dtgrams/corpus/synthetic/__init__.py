"""Generated corpora for the demo, the tutorial and the tests."""
