"""Which models, features and parameters the settings ask for."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from dtgrams.config import Settings


def configurations(settings: Settings, languages: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each (model, feature, parameters), for a pair in so many languages."""
    best = "adapted" if languages > 1 else "blend"
    for method in dict.fromkeys(best if name == "auto" else name for name in settings.evaluate.methods):
        yield method, method, {}
    for feature, c in product(settings.features, sorted(set(settings.svm.c))):
        yield "svm", feature, {"C": c}
    for feature_set, by in product(sorted(set(settings.isg.feature_sets)), sorted(set(settings.isg.by))):
        yield "isg", feature_set, {"by": by}
    for feature in settings.xgboost.features:
        yield "xgboost", feature, {}
    for feature, dimensions in product(settings.doc2vec.features, sorted(set(settings.doc2vec.dimensions))):
        yield "doc2vec", feature, {"dimensions": dimensions}
    for feature, size in product(settings.cnn.features, sorted(set(settings.cnn.batch_sizes))):
        yield "cnn", feature, {"batch_size": size, "epochs": settings.cnn.epochs}


def fits_per_pair(settings: Settings) -> int:
    return 2 * settings.evaluate.draws * len(list(configurations(settings, languages=2)))
