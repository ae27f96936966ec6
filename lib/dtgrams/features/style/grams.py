"""List a document's style grams: signs of the habits that an author keeps when writing in another language.

A style gram is a short string such as `NOUN VERB`, `but first` or `ADJ of 8+ letters`. None names a word of any one
language: function words appear as classes that languages share, so that `aber` and `mais` are both `but`. The grams
come in named *blocks*, each for one kind of habit. locations.py finds the same grams in the text, in the same order.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import regex

from dtgrams.document import Document
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.style.function_words import UNLISTED, function_word_classes, general_words
from dtgrams.trees import Parse

# Raise this when a block changes. Then rebuild the statistics of these grams in each language that are shipped with
# dtgrams: `python -m benchmarks.reference DATA`.
STYLE_REVISION = 1
# These blocks are patterns of part-of-speech tags in dependency trees. `pq-2-2-upos` is a word with its head and two
# neighbouring children, and `anc-3-upos` is a word with its two nearest ancestors.
TREE_BLOCKS = {"trees": "pq-2-2-upos", "ancestors": "anc-3-upos"}
CONTENT_TAGS = {"NOUN", "VERB", "ADJ", "ADV"}
# A punctuation mark in the raw text. Apostrophes are left out, because they are spelling more than style.
TYPED_MARK = regex.compile(r"\.{2,}|-{2,}|[^\w\s'’]")

# Typography differs between languages and keyboards, so each kind of mark gets one spelling. The first match counts.
_MARK_SPELLINGS = {
    "…": re.compile(r"\.\.|…"),
    "—": re.compile("--|[—–]"),
    **{mark: re.compile(re.escape(mark)) for mark in "?!;:,.()-"},
    '"': re.compile("[\"“”„«»‘’‹›']"),
}
_PAUSE_MARKS = (",", ";", ":", "—")
_MAX_WORD_LETTERS = 14
# How many words ago a lemma may have been used, to count as "just used" or as "used before".
_JUST_USED_WORDS = 20
_USED_BEFORE_WORDS = 200


def style_grams(document: Document) -> dict[str, list[str]]:
    """Return every occurrence of a style gram in a parsed document, by the name of its block."""
    parse = document.trees
    tree_grams = DocumentGrams(document)
    tags = _tags_and_marks(parse)
    classes = function_word_classes(parse, document.language)
    # The skeleton has the class of each function word, and the tag or mark of every other word.
    skeleton = _skeleton(classes, tags)
    marks = [_normalise_mark(mark) for mark in TYPED_MARK.findall(document.text)]
    parents = parse.parents().tolist()
    # Subtypes, as in `nmod:poss`, differ between languages.
    relations = [relation.split(":")[0] for relation in parse.deprels]
    tagged_relations = [f"{tag}#{relation}" for tag, relation in zip(parse.upos, relations, strict=True)]
    return {
        **{block: tree_grams.names(feature) for block, feature in TREE_BLOCKS.items()},
        "tags": tags + _bigrams(tags),
        "relations": [*tagged_relations, *_sentence_and_paragraph_lengths(document)],
        "distances": list(_head_distances(relations, parents)),
        "morphology": [gram for gram, _ in morphological_features(parse)],
        "function words": [word_class or UNLISTED for word_class in classes],
        "function word pairs": _bigrams(skeleton),
        "function word triples": [" ".join(skeleton[start : start + 3]) for start in range(len(skeleton) - 2)],
        "function word roles": list(_function_word_roles(classes, relations, parents, skeleton)),
        "function words in one sentence": [" & ".join(pair) for pair, _ in class_pairs_in_sentences(parse, classes)],
        "general words": [meaning for meaning, _ in general_words(parse, document.language)],
        "openings": [gram for gram, _ in _openings(parse, skeleton)],
        "punctuation": marks + _bigrams(marks),
        "word lengths": list(_content_word_lengths(parse)),
        "repetition": list(_repetitions(parse)),
    }


def morphological_features(parse: Parse) -> Iterator[tuple[str, int]]:
    """Yield a gram such as `NOUN Number=Plur` for each feature of each word, with the word's position."""
    for position, (tag, features) in enumerate(zip(parse.upos, parse.feats, strict=True)):
        for feature in features.split("|"):
            if feature != "_":
                yield f"{tag} {feature}", position


def class_pairs_in_sentences(parse: Parse, classes: Sequence[str | None]) -> Iterator[tuple[tuple[str, str], int]]:
    """Yield each pair of different function-word classes in a sentence, with the position where the sentence starts."""
    for start, end in parse.sentence_spans():
        present = sorted({word_class for word_class in classes[start:end] if word_class})
        for pair in combinations(present, 2):
            yield pair, start


def opening_positions(document: Document) -> list[list[int]]:
    """Return the positions of the words behind each gram of the block `openings`."""
    parse = document.trees
    skeleton = _skeleton(function_word_classes(parse, document.language), _tags_and_marks(parse))
    return [positions for _, positions in _openings(parse, skeleton)]


def _tags_and_marks(parse: Parse) -> list[str]:
    """Return each word's part-of-speech tag, but for punctuation the mark itself."""
    return [_normalise_mark(word) if tag == "PUNCT" else tag for word, tag in zip(parse.words, parse.upos, strict=True)]


def _skeleton(classes: Sequence[str | None], tags: Sequence[str]) -> list[str]:
    """Return the text's skeleton, which has the class of each function word and the tag of every other word."""
    return [word_class or tag for word_class, tag in zip(classes, tags, strict=True)]


def _normalise_mark(token: str) -> str:
    """Return the standard spelling of a punctuation mark, or `PUNCT` for an unusual one."""
    for spelling, pattern in _MARK_SPELLINGS.items():
        if pattern.search(token):
            return spelling
    return "PUNCT"


def _bigrams(labels: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(labels)]


def _log_bin(size: int, bins_per_doubling: int = 1) -> str:
    """Return the name of a size's bin on a logarithmic scale. By default, the sizes 8 to 15 are `8+`."""
    exponent = int(math.log2(size) * bins_per_doubling) / bins_per_doubling
    return f"{math.ceil(2**exponent)}+"


def _sentence_and_paragraph_lengths(document: Document) -> Iterator[str]:
    for length in document.trees.sentence_lengths:
        yield f"sentence of {_log_bin(length, bins_per_doubling=2)} words"
    for paragraph in document.text.split("\n\n"):
        # An empty paragraph would have no logarithm.
        yield f"paragraph of {_log_bin(len(paragraph) + 1)} characters"


def _head_distances(relations: Sequence[str], parents: Sequence[int]) -> Iterator[str]:
    """Yield a gram such as `obj 2+ away` for each word but the roots: its relation and its distance from its head."""
    for position, (relation, head) in enumerate(zip(relations, parents, strict=True)):
        if head >= 0:
            yield f"{relation} {_log_bin(abs(head - position))} away"


def _function_word_roles(
    classes: Sequence[str | None], relations: Sequence[str], parents: Sequence[int], skeleton: Sequence[str]
) -> Iterator[str]:
    """Yield a gram such as `but as cc of VERB` for each function word, and `another` for every other word."""
    for word_class, relation, head in zip(classes, relations, parents, strict=True):
        if word_class:
            head_label = skeleton[head] if head >= 0 else "nothing"
            yield f"{word_class} as {relation} of {head_label}"
        else:
            yield "another"


def _openings(parse: Parse, skeleton: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """Yield grams for how each sentence starts and for what follows each pause, with the positions of their words."""
    for start, _ in parse.sentence_spans():
        yield f"{skeleton[start]} first", [start]
        if parse.words[start][:1].islower():
            yield "lower case first", [start]
    for position, (label, next_label) in enumerate(pairwise(skeleton)):
        if label in _PAUSE_MARKS:
            yield f"{next_label} after a pause", [position, position + 1]


def _content_word_lengths(parse: Parse) -> Iterator[str]:
    """Yield a gram such as `NOUN of 6+ letters` for each content word. Lengths are rounded down to even numbers."""
    for word, tag in zip(parse.words, parse.upos, strict=True):
        if tag in CONTENT_TAGS:
            letters = min(len(word), _MAX_WORD_LETTERS) // 2 * 2
            yield f"{tag} of {letters}+ letters"


def _repetitions(parse: Parse) -> Iterator[str]:
    """Yield a gram for each word that says how recently its lemma was used. Punctuation gets none.

    This measures vocabulary richness in a way that does not depend on the length of the text.
    """
    last_position: dict[str, int] = {}
    for position, (word, lemma, tag) in enumerate(zip(parse.words, parse.lemmas, parse.upos, strict=True)):
        # A parse has `_` where it lacks a lemma.
        key = (word if lemma == "_" else lemma).lower()
        gap = position - last_position.get(key, -math.inf)
        last_position[key] = position
        if tag == "PUNCT":
            continue
        if gap < _JUST_USED_WORDS:
            yield f"{tag} just used"
        elif gap <= _USED_BEFORE_WORDS:
            yield f"{tag} used before"
        else:
            yield f"{tag} new"
