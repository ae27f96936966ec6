"""Every setting of the pipeline, with its type, range and default. docs/settings.md says what each one means.

There is one class for each section of the TOML file. A lake is the set of tables and files that the pipeline writes. A
domain is a language or a subreddit, and a pair is two domains in which the same authors write. A gram is a counted
pattern of characters, words or tags, and a feature is a kind of gram. The grid is the set of methods, features and
parameters that the pipeline evaluates.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct, field

from dtgrams.corpus.reddit.comments import Filters
from dtgrams.features.names import RECIPE_FEATURE
from dtgrams.methods.catalog import METHODS, Method, method_named, with_encoder_variants
from dtgrams.translation import OPUS_TEMPLATE

PositiveInt = Annotated[int, Meta(ge=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]
Strings = tuple[str, ...]

# DT-grams are patterns in a dependency tree. A name gives the shape, its sizes and the labels: `pq-2-3-upos` is
# ancestors above siblings, labelled with their universal part-of-speech tags.
_DEFAULT_DT_GRAMS = ("pq-2-3-upos", "pq-2-2-upos", "inv-2-3-upos", "anc-3-upos")


class BotSettings(Struct, frozen=True):
    """Accounts to leave out besides the bots that are detected (`add`), and accounts that are never taken for bots."""

    add: Strings = ()
    exempt: Strings = ()


class SelectSettings(Struct, frozen=True):
    """Which authors and documents qualify for a pair.

    `background` is the number of other people's documents to keep for each domain, which show what is usual there.
    """

    domain: Literal["language", "subreddit"] = "language"
    language: str = "en"
    min_chars: PositiveInt = 3_000
    min_documents: PositiveInt = 20
    min_authors: Annotated[int, Meta(ge=2)] = 10
    max_documents: PositiveInt = 100
    background: NonNegativeInt = 200
    join_short: bool = False


class TranslateSettings(Struct, frozen=True):
    """Which documents are machine-translated, and by what. The direction `de-en` is from German into English."""

    directions: Strings = ()
    translator: Literal["local", "deepl"] = "local"
    model: str = OPUS_TEMPLATE


class ParseSettings(Struct, frozen=True):
    """Whether all selected documents are parsed or only those that are evaluated, and how often parses are saved."""

    all: bool = False
    chars_per_commit: PositiveInt = 2_000_000


class StoreSettings(Struct, frozen=True):
    """The features that the tables `gram_counts`, `idf` and `tfidf` hold."""

    features: Strings = _DEFAULT_DT_GRAMS


class WeightSettings(Struct, frozen=True):
    """Whether TF-IDF takes its document frequencies from a pair's training domain or from both of its domains."""

    idf: Literal["training", "both"] = "training"


class EvaluateSettings(Struct, frozen=True):
    """The methods to evaluate, and the number and size of the draws, which are random samples of authors and texts.

    `recipe` is the feature whose SVM result the report shows as the method of Murauer and Specht (2021). A second
    evaluation covers all authors, for each number of `candidates` and of `known` documents by each candidate.
    """

    authors: Annotated[int, Meta(ge=2)] = 10
    documents: PositiveInt = 10
    draws: PositiveInt = 10
    methods: Strings = ("auto",)
    recipe: str = RECIPE_FEATURE
    candidates: tuple[Annotated[int, Meta(ge=2, le=5_000)], ...] = (10, 100, 1_000)
    known: Annotated[tuple[PositiveInt, ...], Meta(min_length=1, max_length=10)] = (1, 2, 5, 10, 20)


class SvmSettings(Struct, frozen=True):
    """The values of the support vector machine's regularisation parameter C in the grid."""

    c: tuple[Annotated[float, Meta(gt=0, le=1e6)], ...] = (1.0,)


class XgboostSettings(Struct, frozen=True):
    """The features to try gradient-boosted trees on. With none, the method is left out of the grid."""

    features: Strings = ()


class Doc2VecSettings(Struct, frozen=True):
    """The features and sizes to try Doc2Vec embeddings with. With no feature, the method is left out of the grid."""

    features: Strings = ()
    dimensions: tuple[PositiveInt, ...] = (100,)


class CnnSettings(Struct, frozen=True):
    """The features and parameters to try a convolutional network with. With no feature, it is left out of the grid."""

    features: Strings = ()
    batch_sizes: tuple[PositiveInt, ...] = (10,)
    epochs: PositiveInt = 10


class IsgSettings(Struct, frozen=True):
    """The variants to try of attribution by integrated syntactic graphs (ISG), which merge dependency trees.

    A feature set says what a graph holds. `by` makes one graph for each author (`profile`) or text (`instance`).
    """

    feature_sets: Strings = ()
    by: tuple[Literal["profile", "instance"], ...] = ("profile",)


class ReportSettings(Struct, frozen=True):
    """Whether the report shows user names, quotes sentences, and says that its texts are synthetic."""

    names: bool = False
    examples: bool = False
    synthetic: bool = False


class MaintenanceSettings(Struct, frozen=True):
    """How often tables are compacted, and how long their old versions and their unused rows are kept."""

    every_days: NonNegativeInt = 7
    keep_versions_days: NonNegativeInt = 7
    keep_spare_days: NonNegativeInt = 90


class SparkSettings(Struct, frozen=True):
    """Where the command line gets Spark's jars, and the configuration that it starts Spark with."""

    jars: str = ""
    repository: str = ""
    conf: dict[str, str | int | float | bool] = {}


class MethodConfiguration(NamedTuple):
    """An attribution method with the feature and the parameters that it is evaluated with."""

    method: Method
    feature: str
    params: dict[str, Any]


class Settings(Struct, frozen=True):
    """All settings of the pipeline. Make one with `load_settings`, which checks and normalises the values."""

    parser: Literal["stanza", "spark-nlp"] = "stanza"
    models: str = "auto"
    encoder: str = ""
    with_subject: bool = False
    pairs: Strings = ()
    features: Strings = (*_DEFAULT_DT_GRAMS, "char-3", "word-1", "upos-3")
    seed: int = 0
    ingest: Filters = field(default_factory=Filters)
    bots: BotSettings = BotSettings()
    select: SelectSettings = SelectSettings()
    translate: TranslateSettings = TranslateSettings()
    parse: ParseSettings = ParseSettings()
    store: StoreSettings = StoreSettings()
    weight: WeightSettings = WeightSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    svm: SvmSettings = SvmSettings()
    xgboost: XgboostSettings = XgboostSettings()
    doc2vec: Doc2VecSettings = Doc2VecSettings()
    cnn: CnnSettings = CnnSettings()
    isg: IsgSettings = IsgSettings()
    report: ReportSettings = ReportSettings()
    maintenance: MaintenanceSettings = MaintenanceSettings()
    spark: SparkSettings = SparkSettings()

    @property
    def counted_features(self) -> list[str]:
        """The sorted names of the features whose grams the evaluation counts and weights."""
        # The feature `life` is a few measures of vocabulary richness, and has no grams to count.
        features = set(self.features) - {"life"}
        for method, feature, _ in self.configurations():
            if method.needs_counts(feature):
                features.add(feature)
        return sorted(features)

    def configurations(self, across_languages: bool = True) -> list[MethodConfiguration]:
        """Return what to evaluate, without duplicates: `evaluate.methods` with their defaults, and then the grid.

        Args:
            across_languages: Whether the pair has two languages, which decides what the method `auto` stands for,
                and whether the adapted method is also tried with the encoder.
        """
        configurations = []
        for name in self.evaluate.methods:
            encoder = self.encoder if across_languages else None
            for method in with_encoder_variants(method_named(name, across_languages), encoder, self.with_subject):
                configurations.append(MethodConfiguration(method, method.feature or method.name, dict(method.params)))
        for method in METHODS:
            for feature, params in method.grid(self):
                configurations.append(MethodConfiguration(method, feature, params))

        distinct = {}
        for configuration in configurations:
            key = (configuration.method.name, configuration.feature, str(configuration.params))
            distinct[key] = configuration
        return list(distinct.values())

    def recordable_values(self) -> dict[str, Any]:
        """Return the settings that a lake and its reports may record, as a dict of sections.

        The section `spark` is left out, because it may hold credentials.
        """
        return {key: value for key, value in msgspec.to_builtins(self).items() if key != "spark"}

    def values_of(self, names: Iterable[str]) -> dict[str, Any]:
        """Return the values of the named settings, keyed by full names such as `select.min_chars`.

        The name of a section, such as `select`, stands for all settings in that section.
        """
        wanted = set(names)
        values = {}
        for key, value in flatten_sections(self.recordable_values()):
            section = key.partition(".")[0]
            if key in wanted or section in wanted:
                values[key] = value
        return values


def flatten_sections(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of a nested mapping with its dotted key, such as `("select.min_chars", 3000)`."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten_sections(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
