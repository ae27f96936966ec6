"""Reading the rows of the `sources` table, the list of a lake's inputs, that were written under lake format 1.

A lake is where the pipeline keeps its results. Its format 1 lacked the columns `content` and `copies`, and a migration
fills both with nulls.
"""

from collections.abc import Mapping
from typing import Any


def copies_of(row: Mapping[str, Any]) -> dict[str, str]:
    """Return the other paths at which an input was seen, each with its signature (a hash of its size and time)."""
    if row["copies"] is None:
        return {}
    return dict(row["copies"])
