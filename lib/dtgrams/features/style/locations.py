"""Locate style grams in a document, so that a report can quote the words behind them.

`style_grams` in grams.py lists the signs of an author's habits, such as `NOUN VERB`, in named blocks. The functions
here return one location for each gram of a block, in the same order, and so must change whenever a block does.
"""

from collections.abc import Sequence
from itertools import pairwise

from dtgrams.document import Document
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.style.function_words import function_word_classes, general_words
from dtgrams.features.style.grams import (
    CONTENT_TAGS,
    TREE_BLOCKS,
    TYPED_MARK,
    class_pairs_in_sentences,
    morphological_features,
    opening_positions,
)


def style_gram_words(document: Document, block: str) -> Sequence[Sequence[int]]:
    """Return the positions in the parse of the words behind each gram of a block. A position of -1 is no word.

    The block `punctuation` is read from the raw text and has no such positions: use `punctuation_spans` for it.
    """
    if block in TREE_BLOCKS:
        return DocumentGrams(document).positions(TREE_BLOCKS[block]).tolist()

    parse = document.trees
    word_count = len(parse.words)
    single_words = [[position] for position in range(word_count)]
    adjacent_pairs = list(pairwise(range(word_count)))
    words_with_heads = list(enumerate(parse.parents().tolist()))
    sentences = [range(start, end) for start, end in parse.sentence_spans()]
    # A gram for a paragraph's length points to no words.
    paragraphs = [() for _ in document.text.split("\n\n")]
    words_by_block: dict[str, Sequence[Sequence[int]]] = {
        "tags": [*single_words, *adjacent_pairs],
        "relations": [*single_words, *sentences, *paragraphs],
        "distances": [(position, head) for position, head in words_with_heads if head >= 0],
        "morphology": [[position] for _, position in morphological_features(parse)],
        "function words": single_words,
        "function word pairs": adjacent_pairs,
        "function word triples": [range(start, start + 3) for start in range(word_count - 2)],
        "function word roles": words_with_heads,
        "function words in one sentence": _class_pair_positions(document),
        "general words": [positions for _, positions in general_words(parse, document.language)],
        "openings": opening_positions(document),
        "word lengths": [[position] for position, tag in enumerate(parse.upos) if tag in CONTENT_TAGS],
        "repetition": [[position] for position, tag in enumerate(parse.upos) if tag != "PUNCT"],
    }
    return words_by_block[block]


def punctuation_spans(text: str) -> list[list[tuple[int, int]]]:
    """Return the start and end in the text of the one or two marks in each gram of the block `punctuation`."""
    spans = [match.span() for match in TYPED_MARK.finditer(text)]
    single_marks = [[span] for span in spans]
    pairs_of_marks = [[first, second] for first, second in pairwise(spans)]
    return single_marks + pairs_of_marks


def _class_pair_positions(document: Document) -> list[list[int]]:
    """Return, for each pair of function-word classes in a sentence, where the sentence first has each class."""
    classes = function_word_classes(document.trees, document.language)
    return [
        [classes.index(first, sentence_start), classes.index(second, sentence_start)]
        for (first, second), sentence_start in class_pairs_in_sentences(document.trees, classes)
    ]
