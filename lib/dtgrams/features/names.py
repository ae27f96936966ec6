"""What a feature's name means."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product

from dtgrams.errors import SettingsError

SHAPES = ("anc", "sib", "pq", "inv")
LABELS = ("upos", "dep", "both")
TREES = "trees"
RECIPE = "pq-2-3-upos"
# Words as they were typed. `word-1` has the parser's words, as in the DT-grams paper.
WORDS = "words"
DEFAULT_FEATURE_SET = "LemFreqLexMorVocSuf"
_SIZES = (1, 2, 3, 4)


@dataclass(frozen=True)
class Feature:
    """`kind` is the first part of the name. An n-gram's n is its `horizontal` size; an unused size is 0."""

    name: str
    kind: str
    vertical: int = 0
    horizontal: int = 0
    label: str = ""

    @property
    def family(self) -> str:
        return "DT-grams" if self.kind in SHAPES else self.kind

    @property
    def layer(self) -> str:
        """What its grams are made of. All features of a layer are counted from one encoding of a document."""
        return TREES if self.kind in SHAPES else self.name if self.kind == "path" else self.kind

    @property
    def needs_parse(self) -> bool:
        return self.kind not in ("char", "words", "life")

    @property
    def is_shared_by_languages(self) -> bool:
        """Whether its grams have only tags and relations."""
        return self.needs_parse and self.kind != "word" and self.label != "lemma"


def _dtgrams() -> Iterable[Feature]:
    for label, size in product(LABELS, _SIZES):
        yield Feature(f"anc-{size}-{label}", "anc", size, 0, label)
        yield Feature(f"sib-{size}-{label}", "sib", 0, size, label)
        for shape, width in product(("pq", "inv"), _SIZES):
            yield Feature(f"{shape}-{size}-{width}-{label}", shape, size, width, label)


DTGRAMS = sorted(feature.name for feature in _dtgrams())
_FEATURES = {
    feature.name: feature
    for feature in (
        *_dtgrams(),
        *(Feature(f"{kind}-{n}", kind, 0, n) for kind in ("char", "word", "upos") for n in range(1, 6)),
        *(Feature(WORDS + f"-{n}" * (n > 1), "words", 0, n) for n in range(1, 4)),
        *(Feature(f"path-{label}", "path", label=label) for label in (*LABELS, "lemma")),
        Feature("life", "life"),
    )
}


def feature_named(name: str) -> Feature:
    if name not in _FEATURES:
        raise SettingsError(
            f"unknown feature '{name}'. Names look like anc-3-upos, sib-2-dep, pq-2-3-both and inv-2-3-upos "
            "(sizes 1 to 4), char-3, word-1 and upos-2 (1 to 5), words, words-2, path-dep and life"
        )
    return _FEATURES[name]


def expand_features(patterns: Iterable[str]) -> list[str]:
    """The names that patterns such as `pq-*-upos` match, once each. `dtgrams` stands for all 120 DT-grams."""
    names: list[str] = []
    for pattern in patterns:
        matches = DTGRAMS if pattern == "dtgrams" else sorted(name for name in _FEATURES if fnmatchcase(name, pattern))
        names += matches or [feature_named(pattern).name]
    return list(dict.fromkeys(names))
