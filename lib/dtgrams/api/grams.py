"""Looking at one text: counting its grams, such as n-grams of words or patterns in its trees, and drawing its graph."""

from collections.abc import Iterable, Mapping

from dtgrams.api.parsing import CorpusParser
from dtgrams.corpus.files.conllu import MAX_FILE_CHARS, read_conllu, sentence_texts
from dtgrams.corpus.files.formats import CONLLU_SUFFIXES, suffix_of
from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.files.prose import read_prose
from dtgrams.corpus.files.word_lists import WordList
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import warn_of_doubtful_texts
from dtgrams.corpus.text.markup import has_many_tags
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.graphs.paths import build_graph
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.life import LIFE_NAMES, life_vector
from dtgrams.features.names import DEFAULT_FEATURE_SET, expand_features, feature_named
from dtgrams.features.word_filter import WordFilter
from dtgrams.report.pages import graph_picture


def count_grams(
    path: str,
    features: Iterable[str],
    *,
    models: str = "auto",
    language: str | None = None,
    cache: str | None = None,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool = False,
    mask_content: bool = False,
) -> dict[str, Mapping[str, float]]:
    """Return, for each feature (a kind of gram), how often each of its grams occurs in a text.

    The feature `life` has no grams, and gives its measures of vocabulary richness instead.

    Args:
        path: A text file or a CoNLL-U file.
        features: Names such as `char-3` (character 3-grams) or `pq-2-3-upos` (the part-of-speech tags of 2 ancestors
            above 3 siblings in a dependency tree). A name may have wildcards, as in `pq-*-upos`.
        models: The parser models, for features that need trees.
        language: The text's language. By default it is detected.
        cache: A folder that keeps parses for later calls.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.
    """
    names = expand_features(features)
    word_filter = WordFilter.of(word_list, stop_list, delete_pronouns, mask_content)
    if word_filter and all(feature_named(name).is_shared_by_languages for name in names):
        raise SettingsError(f"{word_filter.options} would have no effect, as these features count no words")
    document = _read_document(path, language)
    if document.parse is None and (mask_content or any(feature_named(name).needs_parse for name in names)):
        [document] = CorpusParser(cache).parse([document], models)
    if word_filter:
        document = word_filter.apply(assign_languages([document], language)[0])
    grams = DocumentGrams(document)
    counts: dict[str, Mapping[str, float]] = {}
    for name in names:
        if name == "life":
            counts[name] = dict(zip(LIFE_NAMES, life_vector(document.text).tolist(), strict=True))
        else:
            counts[name] = grams.named_counts(name)
    return counts


def draw_graph(
    path: str,
    *,
    feature_set: str | None = None,
    wordnet: str | None = None,
    models: str = "auto",
    language: str | None = None,
    cache: str | None = None,
) -> str:
    """Return a text's integrated syntactic graph as SVG.

    The graph merges the dependency trees of all sentences. The picture shows the shortest paths from its root.

    Args:
        path: A text file or a CoNLL-U file.
        feature_set: The name of a way to build the graph, such as `MorSyn`, whose nodes are words and not lemmas.
        wordnet: A WordNet folder to add synonyms from.
        models: The parser models.
        language: The text's language. By default it is detected.
        cache: A folder that keeps parses for later calls.
    """
    synonyms = wordnet_synonyms(wordnet) if wordnet else None
    document = _read_document(path, language)
    if document.parse is None:
        [document] = CorpusParser(cache).parse([document], models)
    return graph_picture(build_graph([document.trees], feature_set or DEFAULT_FEATURE_SET, synonyms))


def _read_document(path: str, language: str | None) -> Document:
    """Read a file with one text. A CoNLL-U file brings its own trees."""
    if suffix_of(path) in CONLLU_SUFFIXES:
        content = read_text(path, MAX_FILE_CHARS)
        parse = read_conllu(content, path)
        if not parse.words:
            raise InputError(f"{path}: the file has no sentences")
        return Document(" ".join(sentence_texts(content) or parse.words), parse=parse)
    text, lost_much, _ = read_prose(path)
    check_text(text, path)
    warn_of_doubtful_texts([path] if lost_much else [], [path] if has_many_tags(text) else [])
    return Document(text, language, id=path)
