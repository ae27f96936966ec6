"""Habits that a writer keeps in another language, as blocks of grams that name no word of any one language."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise, starmap

import regex

from dtgrams.document import Document
from dtgrams.features.grams import Grams
from dtgrams.features.style.function_words import general_words, lexicons, word_classes
from dtgrams.features.vectors.ids import Vector, count_ids, hashes
from dtgrams.hashing import digest
from dtgrams.syntax.trees import Parse

# Raise this when a block changes, and rebuild the shipped statistics: `python -m benchmarks.reference DATA`.
_REVISION = 1
TREE_BLOCKS = {"trees": "pq-2-2-upos", "ancestors": "anc-3-upos"}
# Typography differs between languages and keyboards, so each kind of mark has one spelling. The first match counts.
_MARKS = {
    "…": re.compile(r"\.\.|…"),
    "—": re.compile("--|[—–]"),
    **{mark: re.compile(re.escape(mark)) for mark in "?!;:,.()-"},
    '"': re.compile("[\"“”„«»‘’‹›']"),
}
# Apostrophes are spelling more than style.
_TYPED_MARK = regex.compile(r"\.{2,}|-{2,}|[^\w\s'’]")
_CONTENT = {"NOUN", "VERB", "ADJ", "ADV"}
_JUST_USED, _USED = 20, 200


def style_blocks(document: Document) -> dict[str, list[str]]:
    parse, grams = document.trees, Grams(document)
    tags, classes = _tags(parse), word_classes(parse, document.language)
    skeleton = [name or tag for name, tag in zip(classes, tags, strict=True)]
    marks = [_mark(mark) for mark in _TYPED_MARK.findall(document.text)]
    relations = [relation.split(":")[0] for relation in parse.deprels]
    arcs = list(enumerate(zip(relations, parse.parents().tolist(), strict=True)))
    return {
        **{block: grams.names(feature) for block, feature in TREE_BLOCKS.items()},
        "tags": tags + _bigrams(tags),
        "relations": [*map("#".join, zip(parse.upos, relations, strict=True)), *_lengths(document)],
        "distances": [f"{name} {_octave(abs(head - word))} away" for word, (name, head) in arcs if head >= 0],
        "morphology": [
            f"{tag} {feature}"
            for tag, features in zip(parse.upos, parse.feats, strict=True)
            for feature in features.split("|")
            if feature != "_"
        ],
        "function words": [name or "another word" for name in classes],
        "function word pairs": _bigrams(skeleton),
        "function word triples": [" ".join(skeleton[start : start + 3]) for start in range(len(skeleton) - 2)],
        "function word roles": [
            f"{classes[word]} as {name} of {skeleton[head] if head >= 0 else 'nothing'}" if classes[word] else "another"
            for word, (name, head) in arcs
        ],
        "function words in one sentence": [
            " & ".join(pair)
            for start, end in parse.spans()
            for pair in combinations(sorted(set(filter(None, classes[start:end]))), 2)
        ],
        "general words": [meaning for meaning, _ in general_words(parse, document.language)],
        "openings": [name for name, _ in _openings(parse, skeleton)],
        "punctuation": marks + _bigrams(marks),
        "word lengths": [
            f"{tag} of {min(len(word), 14) // 2 * 2}+ letters"
            for word, tag in zip(parse.words, parse.upos, strict=True)
            if tag in _CONTENT
        ],
        "repetition": list(_repetition(parse)),
    }


def style_words(document: Document, block: str) -> Sequence[Sequence[int]]:
    """For each gram that `style_blocks` has in a block, the words that show it. Punctuation has `mark_spans`."""
    parse = document.trees
    if block in TREE_BLOCKS:
        return Grams(document).positions(TREE_BLOCKS[block]).tolist()
    count, classes = len(parse.words), word_classes(parse, document.language)
    words, pairs = [[word] for word in range(count)], list(pairwise(range(count)))
    arcs = list(enumerate(parse.parents().tolist()))
    skeleton = [name or tag for name, tag in zip(classes, _tags(parse), strict=True)]
    found: dict[str, Sequence[Sequence[int]]] = {
        "tags": [*words, *pairs],
        "relations": [*words, *starmap(range, parse.spans()), *[()] * len(document.text.split("\n\n"))],
        "distances": [arc for arc in arcs if arc[1] >= 0],
        "morphology": [[word] for word in range(count) for each in parse.feats[word].split("|") if each != "_"],
        "function words": words,
        "function word pairs": pairs,
        "function word triples": [range(start, start + 3) for start in range(count - 2)],
        "function word roles": arcs,
        "function words in one sentence": [
            [classes.index(name, start) for name in pair]
            for start, end in parse.spans()
            for pair in combinations(sorted(set(filter(None, classes[start:end]))), 2)
        ],
        "general words": [own for _, own in general_words(parse, document.language)],
        "openings": [own for _, own in _openings(parse, skeleton)],
        "word lengths": [own for own, tag in zip(words, parse.upos, strict=True) if tag in _CONTENT],
        "repetition": [own for own, tag in zip(words, parse.upos, strict=True) if tag != "PUNCT"],
    }
    return found[block]


def mark_spans(text: str) -> list[list[tuple[int, int]]]:
    """For each gram of the block `punctuation`, where its marks are."""
    spans = [found.span() for found in _TYPED_MARK.finditer(text)]
    return [[span] for span in spans] + list(map(list, pairwise(spans)))


def style_counts(document: Document) -> dict[str, Vector]:
    """How often each gram of each block occurs."""
    return document.once(
        "style", lambda: {name: count_ids(hashes(grams)) for name, grams in style_blocks(document).items()}
    )


@cache
def style_fingerprint() -> str:
    """Changes when the blocks do, so that statistics of other blocks are never applied."""
    return digest(_REVISION, lexicons("function_words"), lexicons("general_words"))


def _tags(parse: Parse) -> list[str]:
    return [_mark(word) if tag == "PUNCT" else tag for word, tag in zip(parse.words, parse.upos, strict=True)]


def _mark(token: str) -> str:
    return next((mark for mark, pattern in _MARKS.items() if pattern.search(token)), "PUNCT")


def _bigrams(labels: Sequence[str]) -> list[str]:
    return list(map(" ".join, pairwise(labels)))


def _octave(size: int, steps: int = 1) -> str:
    """A size rounded down on a logarithmic scale."""
    return f"{math.ceil(2 ** (int(math.log2(size) * steps) / steps))}+"


def _lengths(document: Document) -> Iterator[str]:
    yield from (f"sentence of {_octave(length, 2)} words" for length in document.trees.sentence_lengths)
    yield from (f"paragraph of {_octave(len(part) + 1)} characters" for part in document.text.split("\n\n"))


def _openings(parse: Parse, skeleton: list[str]) -> Iterator[tuple[str, list[int]]]:
    for start, _ in parse.spans():
        yield f"{skeleton[start]} first", [start]
        if parse.words[start][:1].islower():
            yield "lower case first", [start]
    for place, (mark, label) in enumerate(pairwise(skeleton)):
        if mark in (",", ";", ":", "—"):
            yield f"{label} after a pause", [place, place + 1]


def _repetition(parse: Parse) -> Iterator[str]:
    """Whether each word repeats a recent one: vocabulary richness that doesn't depend on a text's length."""
    last_seen: dict[str, int] = {}
    for place, (word, lemma, tag) in enumerate(zip(parse.words, parse.lemmas, parse.upos, strict=True)):
        name = (word if lemma == "_" else lemma).lower()
        gap = place - last_seen.get(name, -_USED - 1)
        last_seen[name] = place
        if tag != "PUNCT":
            yield f"{tag} {'just used' if gap < _JUST_USED else 'used before' if gap <= _USED else 'new'}"
