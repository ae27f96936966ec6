"""dtgrams as steps of your own Spark job, with no lake. docs/spark.md describes these names."""

from importlib import import_module
from typing import Any

from dtgrams.lake.versions import require_pyspark

# Imported on first use, so that a worker that only cleans texts does not load scikit-learn.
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
