"""Authorship analysis across languages. The names in `__all__` are the public API, and all others may change."""

from importlib import import_module
from typing import Any

# A name's module is imported on first use: Spark, Stanza and PyTorch each take seconds to load.
_MODULE_BY_NAME = {
    "AdaptedClassifier": "methods.classifiers.adapted",
    "BlendClassifier": "methods.classifiers.blend",
    "Calibrated": "methods.calibration.calibrated",
    "CnnClassifier": "methods.classifiers.cnn",
    "DeltaClassifier": "methods.classifiers.delta",
    "Doc2VecVectorizer": "features.vectorizers",
    "Document": "document",
    "DtgramsError": "errors",
    "Encoder": "features.vectorizers",
    "GramVectorizer": "features.vectorizers",
    "GraphClassifier": "methods.classifiers.graphs",
    "GraphVerifier": "methods.verification.graphs",
    "Lake": "api.lake",
    "LifeVectorizer": "features.vectorizers",
    "Parser": "features.vectorizers",
    "Problem": "corpus.pan.verification_problems",
    "Study": "report.study.result",
    "Verifier": "methods.verification.verifier",
    "attribute": "api.attribute",
    "crossval": "api.crossval",
    "demo_lake": "api.demo",
    "distances": "api.explore",
    "explore": "api.explore",
    "frequencies": "api.explore",
    "lake_settings": "api.lake",
    "load_settings": "config",
    "read_corpus": "corpus.reader",
    "read_problems": "corpus.pan.verification_problems",
    "read_reference": "methods.background.reference",
    "read_table": "corpus.reader",
    "readable_counts": "api.lake",
    "rolling": "api.explore",
    "run_pipeline": "api.pipeline",
    "score": "api.score",
    "verify": "api.verify",
    "zeta": "api.explore",
}
# PySpark is checked before these are imported, so that a user who lacks it gets advice in place of an ImportError.
_MODULES_THAT_NEED_SPARK = ("api.demo", "api.lake", "api.pipeline")

__all__ = sorted(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("dtgrams")
    if name == "spark":
        return import_module("dtgrams.spark")
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'dtgrams' has no attribute '{name}'")
    if _MODULE_BY_NAME[name] in _MODULES_THAT_NEED_SPARK:
        from dtgrams.lake.versions import require_pyspark

        require_pyspark()
    return getattr(import_module(f"dtgrams.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
