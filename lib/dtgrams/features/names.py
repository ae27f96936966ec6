"""The catalogue of features, and what their names mean.

A feature is one way to describe a text. All but `life` count grams, which are short patterns of labels:

- `anc-3-upos`, `sib-2-dep`, `pq-2-3-both` and `inv-2-3-upos` are DT-grams (Murauer and Specht 2021): patterns in
  dependency trees. Such a name has a shape, one or two sizes, and a kind of label. The shape `anc` is a line of
  ancestors, `sib` a run of siblings, `pq` ancestors above siblings, and `inv` siblings above a line of descendants.
  Of two sizes, the first is the length of the line and the second the number of siblings.
- `char-3`, `word-2` and `upos-2` are n-grams of characters, of the parser's words and of part-of-speech tags.
- `words` and `words-2` are n-grams of the words as they were typed, which need no parser.
- `path-dep` and its like are the shortest paths through a graph that merges all of a text's trees.
- `life` is a vector of statistics on vocabulary richness.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product

from dtgrams.errors import SettingsError

SHAPES = ("anc", "sib", "pq", "inv")
# A word in a tree is labelled with its part-of-speech tag, its dependency relation, or both.
NODE_LABELS = ("upos", "dep", "both")
# The `Feature.layer` of all DT-grams.
TREE_LAYER = "trees"
# The feature that the DT-grams paper recommends. With a linear SVM, it makes what reports call the paper's recipe.
RECIPE_FEATURE = "pq-2-3-upos"
# Words split from the raw text and lower-cased, without a parser. In contrast, `word-1` has the parser's words, as in
# the DT-grams paper.
WORDS_FEATURE = "words"
# What the methods that compare integrated syntactic graphs count by default. See `FEATURE_SETS` in graphs/paths.py.
DEFAULT_FEATURE_SET = "LemFreqLexMorVocSuf"
_DTGRAM_SIZES = (1, 2, 3, 4)
_NGRAM_SIZES = (1, 2, 3, 4, 5)


@dataclass(frozen=True)
class Feature:
    """A feature's name, taken apart.

    Attributes:
        name: The whole name, such as `pq-2-3-upos`.
        kind: The first part of the name: a DT-gram's shape, or `char`, `word`, `upos`, `words`, `path` or `life`.
        vertical: How many levels of ancestors or descendants a DT-gram has, or 0 if that does not apply.
        horizontal: How many siblings a DT-gram has, or an n-gram's n, or 0 if neither applies.
        label: How a DT-gram or a path labels its words: one of `NODE_LABELS`, or `lemma`. Otherwise it is empty.
    """

    name: str
    kind: str
    vertical: int = 0
    horizontal: int = 0
    label: str = ""

    @property
    def family(self) -> str:
        """The heading under which reports group this feature."""
        return "DT-grams" if self.kind in SHAPES else self.kind

    @property
    def layer(self) -> str:
        """What the grams are made of, such as trees or characters.

        A document is encoded once for each layer, and all features of the layer are counted from that encoding.
        """
        if self.kind in SHAPES:
            return TREE_LAYER
        if self.kind == "path":
            return self.name
        return self.kind

    @property
    def needs_parse(self) -> bool:
        return self.kind not in ("char", "words", "life")

    @property
    def is_shared_by_languages(self) -> bool:
        """Whether the grams have only universal tags and relations, and so mean the same in every language."""
        return self.needs_parse and self.kind != "word" and self.label != "lemma"


def _dtgram_features() -> Iterator[Feature]:
    for label, size in product(NODE_LABELS, _DTGRAM_SIZES):
        yield Feature(f"anc-{size}-{label}", "anc", vertical=size, label=label)
        yield Feature(f"sib-{size}-{label}", "sib", horizontal=size, label=label)
        for shape, width in product(("pq", "inv"), _DTGRAM_SIZES):
            yield Feature(f"{shape}-{size}-{width}-{label}", shape, vertical=size, horizontal=width, label=label)


def _all_features() -> Iterator[Feature]:
    yield from _dtgram_features()
    for kind, n in product(("char", "word", "upos"), _NGRAM_SIZES):
        yield Feature(f"{kind}-{n}", kind, horizontal=n)
    yield Feature(WORDS_FEATURE, "words", horizontal=1)
    for n in (2, 3):
        yield Feature(f"{WORDS_FEATURE}-{n}", "words", horizontal=n)
    for label in (*NODE_LABELS, "lemma"):
        yield Feature(f"path-{label}", "path", label=label)
    yield Feature("life", "life")


DTGRAMS = sorted(feature.name for feature in _dtgram_features())
_FEATURES = {feature.name: feature for feature in _all_features()}


def feature_named(name: str) -> Feature:
    """Return the feature with this name, or raise `SettingsError` if there is none."""
    if name not in _FEATURES:
        raise _unknown_feature_error(name)
    return _FEATURES[name]


def expand_features(patterns: Iterable[str]) -> list[str]:
    """Return the names that match any of the glob patterns, such as `pq-*-upos`, without duplicates.

    The pattern `dtgrams` stands for all 120 DT-grams. Raise `SettingsError` if a pattern matches nothing.
    """
    names: list[str] = []
    for pattern in patterns:
        if pattern == "dtgrams":
            names += DTGRAMS
            continue
        matches = sorted(name for name in _FEATURES if fnmatchcase(name, pattern))
        if not matches:
            raise _unknown_feature_error(pattern)
        names += matches
    return list(dict.fromkeys(names))


def _unknown_feature_error(name: str) -> SettingsError:
    return SettingsError(
        f"unknown feature '{name}'. Names look like anc-3-upos, sib-2-dep, pq-2-3-both and inv-2-3-upos "
        "(sizes 1 to 4), char-3, word-1 and upos-2 (1 to 5), words, words-2, path-dep and life"
    )
