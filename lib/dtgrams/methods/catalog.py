"""The catalogue of attribution methods, which the command line, the Python API and the evaluate stage all use.

The evaluate stage is the step of the Spark pipeline that measures the methods' accuracy on a lake, the pipeline's
store of tables. A feature is the name of what a method counts, such as `words` or `pq-2-3-upos` (a pattern of
part-of-speech tags in a dependency tree). A configuration is a feature with one value for each of a method's
parameters.

Nothing heavy is imported until a method is built, because the command line's help lists the methods.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from dtgrams.errors import SettingsError, import_extra
from dtgrams.features.names import DEFAULT_FEATURE_SET, RECIPE_FEATURE, WORDS_FEATURE, feature_named

if TYPE_CHECKING:
    from dtgrams.methods.base import Attributor

# A feature, and the estimator's parameters by name.
Configuration = tuple[str, dict[str, Any]]
_DELTA_ESTIMATOR = "delta:DeltaClassifier"


@dataclass(frozen=True)
class Method:
    """The declaration of one attribution method: how to build its estimator, and what that needs.

    Attributes:
        name: The method's name in `--method`, in the setting `evaluate.methods` and in a lake's `scores` table.
        estimator: The class or function that makes the estimator, as `module:name` within `methods.classifiers`.
        label: The method's name in reports. Only methods without a `grid` need one.
        feature: The default feature. It is empty if the method has no choice of feature.
        params: The estimator's default parameters.
        feature_parameter: The name of the estimator's parameter that takes the feature.
        settings: The section of the settings that `grid` reads.
        grid: A function from all the settings to the configurations that the evaluate stage tries.
        needs_parser: Whether the texts must be parsed, or "by feature" if that depends on the feature.
        takes_tfidf: Whether the evaluate stage gives the method the lake's TF-IDF vectors in place of documents.
        takes_background: Whether the estimator takes a background, which is texts by people other than the candidates.
        takes_seed: Whether the estimator takes a random seed.
        encoder: Whether it adds an encoder's view of the function words, so that the texts must be encoded.
        with_subject: Whether it also adds the encoder's view of the content words.
        library: The optional module that the method needs. The extra that installs it is named after the method.
        fits_per_task: How many fits one Spark task does. Fits in one task share their data, but slow fits go in small
            tasks so that they spread over a cluster.
        revision: Raise this when the method's results change, so that lakes evaluate it again.
    """

    name: str
    estimator: str
    label: str = ""
    feature: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    feature_parameter: str = "feature"
    settings: str = ""
    grid: Callable[[Any], Iterable[Configuration]] = lambda settings: ()
    needs_parser: bool | Literal["by feature"] = "by feature"
    takes_tfidf: bool = False
    takes_background: bool = False
    takes_seed: bool = False
    encoder: bool = False
    with_subject: bool = False
    library: str = ""
    fits_per_task: int = 10
    revision: int = 0

    def build(self, feature: str | None = None, seed: int = 0, background: Any = None, **params: Any) -> Attributor:
        """Return a new estimator. `feature`, `seed` and `background` are passed on only if it takes them."""
        self.check_installed()
        arguments = {**self.params, **params}
        if self.takes_seed:
            arguments["seed"] = seed
        if self.takes_background:
            arguments["background"] = background
        if self.encoder:
            arguments |= {"encoder": True, "with_subject": self.with_subject}
        if self.feature:
            arguments[self.feature_parameter] = feature or self.feature
        module_name, factory_name = self.estimator.split(":")
        factory = getattr(import_module(f"dtgrams.methods.classifiers.{module_name}"), factory_name)
        return factory(**arguments)

    def settings_with(self, feature: str | None, params: Mapping[str, Any]) -> dict[str, Any]:
        """Return the feature and parameters that are in effect, with the defaults filled in, for a report to list."""
        in_effect = {}
        if self.feature:
            in_effect["feature"] = feature or self.feature
        return {**in_effect, **self.params, **params}

    @property
    def is_delta(self) -> bool:
        """Whether this is Burrows's Delta or a relative, and so takes the options of `delta_options`."""
        return self.estimator == _DELTA_ESTIMATOR

    def needs_trees(self, feature: str | None = None) -> bool:
        """Return whether the texts must be parsed for this feature, or for the default feature if none is given."""
        if self.needs_parser == "by feature":
            return feature_named(feature or self.feature).needs_parse
        return bool(self.needs_parser)

    def needs_counts(self, feature: str) -> bool:
        """Return whether a lake must store this feature's counts and TF-IDF vectors to evaluate the method."""
        # The feature `life` is a few measures of vocabulary richness, so it has no counts.
        return self.takes_tfidf and feature != "life"

    def check_installed(self) -> None:
        """Raise, naming the extra to install, if the method's optional library is missing."""
        if self.library:
            import_extra(self.library, self.name)


def _grid(features: Iterable[str], **choices: Iterable[Any]) -> Iterable[Configuration]:
    """Yield every combination of a feature with one value of each parameter in `choices`."""
    distinct_choices = [sorted(set(values)) for values in choices.values()]
    for feature, *values in product(features, *distinct_choices):
        yield feature, dict(zip(choices, values, strict=True))


def _delta_method(name: str, distance: str, label: str) -> Method:
    return Method(name, _DELTA_ESTIMATOR, label, feature=WORDS_FEATURE, params={"distance": distance})


ADAPTED = Method(
    "adapted", "adapted:AdaptedClassifier", label="adapted method", needs_parser=True, takes_background=True, revision=2
)
# These two cannot be chosen with `--method`, but only with `--encoder` and `--with-subject`. Results show their names.
_WITH_ENCODER = replace(ADAPTED, name="adapted+encoder", label="adapted method with encoder", encoder=True)
_WITH_SUBJECT = replace(
    _WITH_ENCODER, name="adapted+encoder+subject", label="adapted method with encoder and subject", with_subject=True
)
ENCODER_METHODS = (_WITH_ENCODER, _WITH_SUBJECT)
# Three names say little by themselves. `blend` mixes character and word n-grams within one language. `adapted` compares
# syntax across languages, after z-scoring each language by other people's texts. `isg` is integrated syntactic graphs.
# `RECIPE_FEATURE` is the feature that the DT-grams paper (Murauer and Specht 2021) recommends, and `WORDS_FEATURE` is
# plain words, which need no parser.
METHODS = (
    Method("blend", "blend:BlendClassifier", label="same-language blend", needs_parser=False, revision=1),
    _delta_method("delta", distance="cosine", label="Cosine Delta"),
    _delta_method("burrows", distance="burrows", label="Burrows's Delta"),
    _delta_method("eder", distance="eder", label="Eder's Delta"),
    _delta_method("argamon", distance="argamon", label="Argamon's Delta"),
    _delta_method("simple", distance="simple", label="Eder's Simple distance"),
    _delta_method("minmax", distance="minmax", label="min-max distance"),
    ADAPTED,
    Method(
        "svm",
        "paper:svm",
        feature=RECIPE_FEATURE,
        params={"C": 1.0},
        settings="svm",
        grid=lambda settings: _grid(settings.features, C=settings.svm.c),
        takes_tfidf=True,
        takes_seed=True,
        fits_per_task=500,
    ),
    Method(
        "isg",
        "graphs:GraphClassifier",
        feature=DEFAULT_FEATURE_SET,
        params={"by": "profile"},
        feature_parameter="feature_set",
        settings="isg",
        grid=lambda settings: _grid(sorted(set(settings.isg.feature_sets)), by=settings.isg.by),
        needs_parser=True,
    ),
    Method(
        "xgboost",
        "paper:boosted_trees",
        feature=RECIPE_FEATURE,
        settings="xgboost",
        grid=lambda settings: _grid(settings.xgboost.features),
        takes_tfidf=True,
        takes_seed=True,
        library="xgboost",
        fits_per_task=2,
    ),
    Method(
        "doc2vec",
        "paper:doc2vec",
        feature=RECIPE_FEATURE,
        params={"dimensions": 100},
        settings="doc2vec",
        grid=lambda settings: _grid(settings.doc2vec.features, dimensions=settings.doc2vec.dimensions),
        takes_seed=True,
        library="gensim",
        fits_per_task=2,
    ),
    Method(
        "cnn",
        "cnn:CnnClassifier",
        feature=RECIPE_FEATURE,
        params={"batch_size": 10, "epochs": 10},
        settings="cnn",
        grid=lambda settings: _grid(
            settings.cnn.features, batch_size=settings.cnn.batch_sizes, epochs=[settings.cnn.epochs]
        ),
        takes_seed=True,
        fits_per_task=1,
    ),
)
_METHODS_BY_NAME = {method.name: method for method in METHODS}
# The DT-grams paper's method is `svm` with its default feature and parameters.
_METHODS_BY_NAME["paper"] = _METHODS_BY_NAME["svm"]
METHOD_NAMES = ("auto", *_METHODS_BY_NAME)


def delta_options(words: int | None, culling: float | None, sample: int | None = None) -> dict[str, Any]:
    """Check the user's options for Delta, and return them as `DeltaClassifier`'s parameters. None means the default.

    `words` is the number of most frequent words to use, `culling` the percentage of the known samples that a word must
    occur in, and `sample` the number of words in each sample that long texts are cut into.
    """
    from dtgrams.features.segments import check_sample
    from dtgrams.features.vectors.frequent import DEFAULT_WORDS, check_vocabulary

    if words is None:
        words = DEFAULT_WORDS
    check_vocabulary(words, culling or 0)
    check_sample(sample)
    return {"words": words, "culling": culling or 0, "sample": sample}


def method_named(name: str, across_languages: bool = False) -> Method:
    """Return the method of that name. `auto` means `adapted` across languages, and `blend` within one."""
    if name in (method.name for method in ENCODER_METHODS):
        raise SettingsError(f"for '{name}', choose the method adapted, and add --encoder or --with-subject")
    if name not in METHOD_NAMES:
        raise SettingsError(f"unknown method '{name}'; choose from {', '.join(METHOD_NAMES)}")
    if name == "auto":
        name = "adapted" if across_languages else "blend"
    return _METHODS_BY_NAME[name]


def with_encoder_variants(method: Method, encoder: str | None, with_subject: bool) -> list[Method]:
    """Return the variants of a method that the two options allow, with the fullest first and the method itself last."""
    if method is not ADAPTED or not encoder:
        return [method]
    return [_WITH_SUBJECT, _WITH_ENCODER, method] if with_subject else [_WITH_ENCODER, method]


def method_of_result(name: str) -> Method:
    """Return the method whose name a result carries, which may be a variant with an encoder."""
    return next((method for method in ENCODER_METHODS if method.name == name), None) or method_named(name)
