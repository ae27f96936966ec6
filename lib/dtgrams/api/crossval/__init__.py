"""`dtgrams.crossval`, which measures how well each attribution method does on a corpus."""

from dtgrams.api.crossval.study import crossval

__all__ = ["crossval"]
