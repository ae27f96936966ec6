"""Python functions of many rows as Spark UDFs. Unlike `mapInArrow`, a UDF leaves a DataFrame's other columns alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import functions as F

from dtgrams.lake.arrow import forget_jar_listings

# Spark's batches have up to 10,000 rows, whose trees would be too many to hold as Python objects.
ROWS_AT_ONCE = 400


def batched_udf(function: Callable[..., Sequence[Any]], returns: str) -> Any:
    """A UDF of the type `returns`. `function` takes a list for each argument, and gives a list of results.

    A struct is a dict on both sides. A null struct arrives as a dict of nulls.
    """

    def evaluate(batches: Iterator[tuple[pd.Series, ...]]) -> Iterator[pd.Series]:
        for batch in batches:
            columns = batch if isinstance(batch, tuple) else (batch,)
            for start in range(0, len(columns[0]), ROWS_AT_ONCE):
                results = function(*(_values(column.iloc[start : start + ROWS_AT_ONCE]) for column in columns))
                as_pandas = pd.DataFrame if returns.startswith("struct") else pd.Series
                yield as_pandas(results, dtype=object)
        forget_jar_listings()

    return F.pandas_udf(evaluate, returns)  # type: ignore[call-overload]


def _values(column: Any) -> list[Any]:
    return column.to_dict("records") if isinstance(column, pd.DataFrame) else column.tolist()
