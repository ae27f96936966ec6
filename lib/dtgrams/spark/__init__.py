"""Use dtgrams in your own Spark job, as Spark ML stages and SQL functions. docs/spark.md is the guide.

These work on plain DataFrames. They need no lake, the folder of Delta tables that dtgrams' own pipeline keeps.
"""

from importlib import import_module
from typing import Any

from dtgrams.lake.versions import require_pyspark

# The module of each public name. Each is imported on first use, so that a worker that only cleans texts does not have
# to load scikit-learn.
_PUBLIC = {
    "AuthorAttributor": "attributor",
    "AuthorAttributorModel": "attributor",
    "GramExtractor": "grams",
    "StanzaParser": "parser",
    "read_dumps": "dumps",
    "register_functions": "functions",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dtgrams.spark' has no attribute '{name}'")
    require_pyspark()
    return getattr(import_module(f"dtgrams.spark.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
