"""Authorship analysis across languages. docs/python.md describes these names; all others may change."""

from importlib import import_module
from typing import Any

# Imported on first use: Spark, Stanza and PyTorch each take seconds to load, and few callers need them all.
_PUBLIC = {
    "AdaptedClassifier": "methods.classifiers.adapted",
    "BlendClassifier": "methods.classifiers.blend",
    "Calibrated": "methods.calibration.calibrated",
    "CnnClassifier": "methods.classifiers.cnn",
    "DeltaClassifier": "methods.classifiers.delta",
    "Doc2VecVectorizer": "features.vectorizers",
    "Document": "document",
    "DtgramsError": "errors",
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
    "read_reference": "methods.background.statistics",
    "read_table": "api.parsing",
    "readable_counts": "api.lake",
    "rolling": "api.explore",
    "run_pipeline": "api.pipeline",
    "zeta": "api.explore",
}


__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name == "spark":
        return import_module("dtgrams.spark")
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dtgrams' has no attribute '{name}'")
    if _PUBLIC[name] in ("api.demo", "api.lake", "api.pipeline"):
        import_module("dtgrams.lake.versions").require_pyspark()
    return getattr(import_module(f"dtgrams.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_PUBLIC)
