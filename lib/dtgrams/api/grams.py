"""One text's grams and graph, and synthetic texts to try things on."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from dtgrams.api.parsing import read_document
from dtgrams.corpus.synthetic.dump import write_dump
from dtgrams.corpus.synthetic.tutorial import write_corpus
from dtgrams.features.grams import Grams
from dtgrams.features.graphs.paths import graph_of
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.life import LIFE_NAMES, life
from dtgrams.features.names import DEFAULT_FEATURE_SET, expand_features, feature_named
from dtgrams.report.pages import graph_picture


def count_grams(
    path: str,
    features: Iterable[str],
    *,
    models: str = "auto",
    language: str | None = None,
    cache: str | None = None,
) -> dict[str, Mapping[str, float]]:
    """For each feature, how often each of its grams occurs in a text. For `life`, its measures by name.

    Args:
        path: A text file or a CoNLL-U file.
        features: Names such as `pq-2-3-upos`, or patterns such as `pq-*-upos`.
        models, language, cache: How to parse, if a feature needs trees; see `Parsing`.

    Example:
        count_grams("letter.txt", ["upos-1"], models="compact")["upos-1"]["NOUN"]
    """
    names = expand_features(features)
    trees = any(feature_named(name).needs_parse for name in names)
    document = read_document(path, trees=trees, models=models, language=language, cache=cache)
    grams = Grams(document)
    return {
        name: dict(zip(LIFE_NAMES, life(document.text).tolist(), strict=True))
        if name == "life"
        else grams.named_counts(name)
        for name in names
    }


def draw_graph(
    path: str,
    *,
    feature_set: str = DEFAULT_FEATURE_SET,
    wordnet: str | None = None,
    models: str = "auto",
    language: str | None = None,
    cache: str | None = None,
) -> str:
    """A text's integrated syntactic graph with its shortest paths, as SVG.

    Args:
        path: A text file or a CoNLL-U file.
        feature_set: What the graph's nodes and paths hold, such as `MorSyn`.
        wordnet: A WordNet folder to add synonyms from.
        models, language, cache: How to parse; see `Parsing`.

    Example:
        Path("letter.svg").write_text(draw_graph("letter.txt", models="compact"), encoding="utf-8")
    """
    synonyms = wordnet_synonyms(wordnet) if wordnet else None
    document = read_document(path, models=models, language=language, cache=cache)
    return graph_picture(graph_of([document.trees], feature_set, synonyms))


def generate_dump(folder: str) -> int:
    """Write a small synthetic Reddit dump with planted styles, and return the number of its comments.

    Args:
        folder: Where to write it.

    Example:
        generate_dump("dumps")
    """
    return write_dump(Path(folder))


def generate_corpus(folder: str) -> int:
    """Write the tutorial's synthetic texts, and return their number.

    Args:
        folder: Where to write them.

    Example:
        generate_corpus("tutorial")
    """
    return write_corpus(Path(folder))
