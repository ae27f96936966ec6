"""`dtgrams.explore`, which draws a corpus, and the functions that each return one of its tables."""

from dtgrams.api.explore.study import explore
from dtgrams.api.explore.tables import distances, frequencies, rolling, zeta

__all__ = ["distances", "explore", "frequencies", "rolling", "zeta"]
