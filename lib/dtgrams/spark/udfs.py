"""Turn a Python function that handles many rows at once into a Spark UDF.

Unlike `mapInArrow`, a UDF leaves the other columns of a DataFrame alone, so it suits DataFrames that users supply.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import functions as F

from dtgrams.lake.arrow import drop_jar_importers

# Spark passes up to 10,000 rows at once. A row may hold a text's dependency trees, and so many rows of those would
# take too much memory as Python objects.
MAX_ROWS_PER_CALL = 400


def batched_udf(function: Callable[..., Sequence[Any]], return_type: str) -> Any:
    """Return a pandas UDF that calls `function` on a few hundred rows at a time.

    Args:
        function: Takes one list of values for each argument of the UDF, and returns a list with one result for each
            row. A struct is a dict, both in and out. A null struct arrives as a dict whose values are all null.
        return_type: The SQL type of the results, such as `array<string>`.
    """

    # Spark tells which kind of pandas UDF this is from the type annotations.
    def evaluate(batches: Iterator[tuple[pd.Series, ...]]) -> Iterator[pd.Series]:
        for batch in batches:
            # A UDF with one argument receives a bare column.
            columns = batch if isinstance(batch, tuple) else (batch,)
            for start in range(0, len(columns[0]), MAX_ROWS_PER_CALL):
                rows = slice(start, start + MAX_ROWS_PER_CALL)
                results = function(*(_python_values(column.iloc[rows]) for column in columns))
                if return_type.startswith("struct"):
                    yield pd.DataFrame(results, dtype=object)
                else:
                    yield pd.Series(results, dtype=object)
        # Python has cached an importer for each of Spark's jars. The worker's next task would list them all again.
        drop_jar_importers()

    return F.pandas_udf(evaluate, return_type)  # type: ignore[call-overload]


def _python_values(column: Any) -> list[Any]:
    """Return a column's values as a list. Spark passes a column of structs as a pandas DataFrame."""
    if isinstance(column, pd.DataFrame):
        return column.to_dict("records")
    return column.tolist()
