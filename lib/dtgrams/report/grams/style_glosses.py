"""Describe style grams in English, with one function for each form that their text can take.

A style gram is a short string such as `but first` or `ADJ of 8+ letters`, which stands for a habit that an author keeps
in any language. The grams come in named blocks, one for each kind of habit. features/style/grams.py makes them, and
replaces each function word with a class that languages share, so that the German `aber` appears as `but`.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial

from dtgrams.features.style.function_words import read_lexicons
from dtgrams.language_codes import language_name
from dtgrams.report.grams.label_names import mark_name, node_name, quoted, relation_name, tag_name

_UNLISTED_WORD = "a word or mark that is not on the list"
_RECENCY_PHRASES = {
    "just used": "was last used 1 to 19 words and marks before",
    "used before": "was last used 20 to 200 words and marks before",
    "new": "was not used in the last 200 words and marks",
}
_CLASS_IN_GLOSS = re.compile("a word for “(.*?)”")
# Word lengths are counted in bins of two characters, so that `6+` means 6 or 7. The bins `0+` and `14+` are exceptions.
_SPECIAL_LENGTH_BINS = {0: "one character", 14: "14 characters or more"}


def listed_words(block: str, description: str, languages: Sequence[str]) -> list[str]:
    """Return a sentence for each "a word for …" in a description, with the words that it stands for."""
    lexicons = read_lexicons("general_words" if block == "general words" else "function_words")
    sentences = []
    for name in dict.fromkeys(_CLASS_IN_GLOSS.findall(description)):
        by_language = []
        for language in languages:
            entries = lexicons.get(language, {}).items()
            words = [entry for entry, word_class in entries if word_class == name.lower().replace(" ", "_")]
            by_language.append(f"{', '.join(words) or 'nothing'} in {language_name(language)}")
        sentences.append(f"{quoted(name)} stands for {'; '.join(by_language)}.")
    return sentences


def _describe_label(label: str) -> str:
    """Describe a part-of-speech tag, a punctuation mark, or a class of function words."""
    if label == "PUNCT":
        # The common marks have labels of their own.
        return "an unusual mark"
    name = tag_name(label) or mark_name(label)
    if name:
        return name
    if label == "another word":
        return _UNLISTED_WORD
    english_word = "I" if label == "i" else label
    return f"a word for {quoted(english_word)}"


def _describe_in_skeleton(label: str) -> str:
    """Describe a label of a block in which a listed function word has its class, and only other words their tags."""
    if label != "PUNCT" and (name := tag_name(label)):
        return f"an unlisted {name.partition(' ')[2]}"
    return _describe_label(label)


def _describe_sequence(describe: Callable[[str], str], gram: str) -> str:
    """Describe consecutive labels, such as `but PRON`."""
    return ", then ".join(describe(label) for label in gram.split(" "))


def _describe_bin(gram: str, bins_per_doubling: int = 1, added: int = 0) -> str:
    """Return the range of sizes that the logarithmic bin in a gram stands for, such as `8 to 15` for `8+`.

    `added` is what was added to a size before it was put in its bin.
    """
    lowest = int(re.findall(r"\d+", gram)[0])
    bin_number = int(math.log2(lowest) * bins_per_doubling)
    next_bin_start = math.ceil(2 ** ((bin_number + 1) / bins_per_doubling))
    lowest -= added
    highest = next_bin_start - 1 - added
    return f"{lowest:,} to {highest:,}" if highest > lowest else str(lowest)


def _describe_relation_or_length(gram: str) -> str:
    """Describe a gram such as `NOUN#obj`, `sentence of 8+ words` or `paragraph of 256+ characters`."""
    if gram.startswith("sentence"):
        return f"a sentence of {_describe_bin(gram, bins_per_doubling=2)} words and marks"
    if gram.startswith("paragraph"):
        return f"a paragraph of {_describe_bin(gram, added=1)} characters"
    return node_name(gram)


def _describe_head_distance(gram: str) -> str:
    """Describe a gram such as `obj 4+ away`."""
    relation = gram.split(" ")[0]
    return f"{relation_name(relation)} at a distance of {_describe_bin(gram)} from its head"


def _describe_morphology(gram: str) -> str:
    """Describe a gram such as `NOUN Number=Plur`."""
    tag, feature = gram.split(" ")[:2]
    return f"{node_name(tag)} with {feature}"


def _describe_role(gram: str) -> str:
    """Describe a gram such as `but as cc of VERB`. The head of a sentence's root is written `nothing`.

    The gram `another` stands for any word that belongs to no class of function words.
    """
    if gram == "another":
        return _UNLISTED_WORD
    word_class, _, relation, _, head = gram.split(" ")
    description = f"{_describe_label(word_class)} as {relation_name(relation)}"
    if head != "nothing":
        description += f" under {_describe_in_skeleton(head)}"
    return description


def _describe_pair_in_sentence(gram: str) -> str:
    """Describe a gram such as `and & never`."""
    return " and ".join(_describe_label(label) for label in gram.split(" & ")) + " in one sentence"


def _describe_opening(gram: str) -> str:
    """Describe a gram such as `but first`, `but after a pause` or `lower case first`."""
    if gram == "lower case first":
        return "a sentence that opens in lower case"
    opening_word = _describe_in_skeleton(gram.split(" ")[0])
    if gram.endswith(" first"):
        return f"a sentence that opens with {opening_word}"
    return f"{opening_word} after a comma, semicolon, colon or dash"


def _describe_punctuation(gram: str) -> str:
    """Describe one punctuation mark, or two that follow each other with or without words between them."""
    return ", and as the next mark ".join(_describe_label(mark) for mark in gram.split(" "))


def _describe_word_length(gram: str) -> str:
    """Describe a gram such as `NOUN of 6+ letters`."""
    tag, _, length_bin, _ = gram.split(" ")
    shortest = int(length_bin.removesuffix("+"))
    lengths = _SPECIAL_LENGTH_BINS.get(shortest, f"{shortest} or {shortest + 1} characters")
    return f"{_describe_label(tag)} of {lengths}"


def _describe_repetition(gram: str) -> str:
    """Describe a gram such as `NOUN just used`."""
    tag, _, recency = gram.partition(" ")
    return f"{_describe_label(tag)} whose lemma {_RECENCY_PHRASES[recency]}"


# By each style block's name, the function that describes its grams. Blocks of DT-grams are described in glosses.py.
STYLE_GLOSSES: dict[str, Callable[[str], str]] = {
    "tags": partial(_describe_sequence, _describe_label),
    "relations": _describe_relation_or_length,
    "distances": _describe_head_distance,
    "morphology": _describe_morphology,
    "function words": _describe_label,
    "function word pairs": partial(_describe_sequence, _describe_in_skeleton),
    "function word triples": partial(_describe_sequence, _describe_in_skeleton),
    "function word roles": _describe_role,
    "function words in one sentence": _describe_pair_in_sentence,
    "general words": _describe_label,
    "openings": _describe_opening,
    "punctuation": _describe_punctuation,
    "word lengths": _describe_word_length,
    "repetition": _describe_repetition,
}
