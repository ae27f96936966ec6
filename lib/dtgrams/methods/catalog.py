"""Every attribution method. `attribute`, Python and the evaluate stage all take theirs from here.

Nothing heavy is imported until a method is built, since the command line's help lists them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from dtgrams.errors import SettingsError, import_extra
from dtgrams.features.names import DEFAULT_FEATURE_SET, RECIPE, WORDS, feature_named

if TYPE_CHECKING:
    from dtgrams.methods.base import Attributor

# A feature, and parameters by name.
Configuration = tuple[str, dict[str, Any]]
_DELTA = "delta:DeltaClassifier"


@dataclass(frozen=True)
class Method:
    """One way to attribute texts.

    Attributes:
        name: For `--method`, for `evaluate.methods` and in a lake's `scores`.
        estimator: `module:name` of the class or function in this package that makes it.
        sharpness: What its scores are multiplied by across languages, where the known texts cannot tell.
            `python -m benchmarks.priors sharpness` fits it, except the adapted method's, for which the prior is fitted.
        label: Its name in reports, if the evaluate stage has no grid for it.
        feature, params: Its configuration where none is given.
        feature_parameter: What its estimator calls `feature`.
        settings: The section of the settings that `grid` reads.
        grid: From all settings, the configurations that the evaluate stage tries.
        trees: Whether it needs a parser.
        counts: Whether the evaluate stage gives it the lake's TF-IDF vectors in place of documents.
        background: Whether it takes other people's texts.
        seeded: Whether it takes a seed.
        library: The module that it needs from the extra of its name.
        fits_per_task: Fits in one task share their data. Slow ones go alone, to spread over a cluster.
        revision: Raise this when its results change, so that lakes evaluate it again.
    """

    name: str
    estimator: str
    sharpness: float
    label: str = ""
    feature: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    feature_parameter: str = "feature"
    settings: str = ""
    grid: Callable[[Any], Iterable[Configuration]] = lambda settings: ()
    trees: bool | Literal["by feature"] = "by feature"
    counts: bool = False
    background: bool = False
    seeded: bool = False
    library: str = ""
    fits_per_task: int = 10
    revision: int = 0

    def build(self, feature: str | None = None, seed: int = 0, background: Any = None, **params: Any) -> Attributor:
        """A new estimator. It gets only those of `feature`, `seed` and `background` that it takes."""
        self.check_installed()
        module, name = self.estimator.split(":")
        params = {**self.params, **params}
        params |= {"seed": seed} if self.seeded else {}
        params |= {"background": background} if self.background else {}
        params |= {self.feature_parameter: feature or self.feature} if self.feature else {}
        return getattr(import_module(f"dtgrams.methods.classifiers.{module}"), name)(**params)

    def settings_with(self, feature: str | None, params: Mapping[str, Any]) -> dict[str, Any]:
        """Its feature and parameters, for the record."""
        return {**({"feature": feature or self.feature} if self.feature else {}), **self.params, **params}

    @property
    def is_delta(self) -> bool:
        """Whether it takes a number of frequent words, culling and a sample size."""
        return self.estimator == _DELTA

    def needs_trees(self, feature: str | None = None) -> bool:
        return feature_named(feature or self.feature).needs_parse if self.trees == "by feature" else bool(self.trees)

    def needs_counts(self, feature: str) -> bool:
        # LIFE is a few measures of a text, not counts of grams.
        return self.counts and feature != "life"

    def check_installed(self) -> None:
        if self.library:
            import_extra(self.library, self.name)


def _grid(features: Iterable[str], **choices: Iterable[Any]) -> Iterable[Configuration]:
    for feature, *values in product(features, *(sorted(set(each)) for each in choices.values())):
        yield feature, dict(zip(choices, values, strict=True))


def _delta(name: str, distance: str, sharpness: float, label: str) -> Method:
    return Method(name, _DELTA, sharpness, label, WORDS, {"distance": distance})


METHODS = (
    Method("blend", "blend:BlendClassifier", 0.27, "same-language blend", trees=False, revision=1),
    _delta("delta", "cosine", 0.9, "Cosine Delta"),
    _delta("burrows", "burrows", 0.42, "Burrows's Delta"),
    _delta("eder", "eder", 0.41, "Eder's Delta"),
    _delta("argamon", "argamon", 0.56, "Argamon's Delta"),
    _delta("simple", "simple", 0.42, "Eder's Simple distance"),
    _delta("minmax", "minmax", 21, "min-max distance"),
    Method("adapted", "adapted:AdaptedClassifier", 17, "adapted method", trees=True, background=True, revision=1),
    Method(
        "svm",
        "paper:svm",
        sharpness=1.7,
        feature=RECIPE,
        params={"C": 1.0},
        settings="svm",
        grid=lambda settings: _grid(settings.features, C=settings.svm.c),
        counts=True,
        seeded=True,
        fits_per_task=500,
    ),
    Method(
        "isg",
        "graphs:GraphClassifier",
        sharpness=1.9,
        feature=DEFAULT_FEATURE_SET,
        params={"by": "profile"},
        feature_parameter="feature_set",
        settings="isg",
        grid=lambda settings: _grid(sorted(set(settings.isg.feature_sets)), by=settings.isg.by),
        trees=True,
    ),
    Method(
        "xgboost",
        "paper:boosted_trees",
        sharpness=0.12,
        feature=RECIPE,
        settings="xgboost",
        grid=lambda settings: _grid(settings.xgboost.features),
        counts=True,
        seeded=True,
        library="xgboost",
        fits_per_task=2,
    ),
    Method(
        "doc2vec",
        "paper:doc2vec",
        sharpness=0.08,
        feature=RECIPE,
        params={"dimensions": 100},
        settings="doc2vec",
        grid=lambda settings: _grid(settings.doc2vec.features, dimensions=settings.doc2vec.dimensions),
        seeded=True,
        library="gensim",
        fits_per_task=2,
    ),
    Method(
        "cnn",
        "cnn:CnnClassifier",
        sharpness=0.24,
        feature=RECIPE,
        params={"batch_size": 10, "epochs": 10},
        settings="cnn",
        grid=lambda settings: _grid(
            settings.cnn.features, batch_size=settings.cnn.batch_sizes, epochs=[settings.cnn.epochs]
        ),
        seeded=True,
        fits_per_task=1,
    ),
)
# `paper` is the DT-grams paper's recipe, which is `svm` as it comes.
_BY_NAME = {method.name: method for method in METHODS}
_BY_NAME["paper"] = _BY_NAME["svm"]
METHOD_NAMES = ("auto", *_BY_NAME)


def delta_options(words: int | None, culling: float | None, sample: int | None = None) -> dict[str, Any]:
    """The parameters of Delta and its relatives, checked. None is the default."""
    from dtgrams.features.segments import check_sample
    from dtgrams.features.vectors.frequent import DEFAULT_WORDS, check_vocabulary

    words = DEFAULT_WORDS if words is None else words
    check_vocabulary(words, culling or 0)
    check_sample(sample)
    return {"words": words, "culling": culling or 0, "sample": sample}


def method_named(name: str, across_languages: bool = False) -> Method:
    """`auto` is `adapted` across languages, and `blend` within one."""
    if name not in METHOD_NAMES:
        raise SettingsError(f"unknown method '{name}'; choose from {', '.join(METHOD_NAMES)}")
    return _BY_NAME[name if name != "auto" else "adapted" if across_languages else "blend"]
