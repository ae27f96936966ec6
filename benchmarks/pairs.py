"""Verification problems made from corpora whose authors are known.

A problem pairs some known texts by one author with a questioned text, and asks whether that author wrote it too.
"""

import random
from argparse import Namespace
from typing import NamedTuple

from benchmarks.common import read_and_parse
from benchmarks.corpora import group_by_author
from dtgrams import Document, Problem
from dtgrams.features.segments import excerpt
from dtgrams.methods.background.selection import group_by_language

MAX_TEXT_CHARS = 4_000
MIN_TEXTS_PER_AUTHOR = 4


class ProblemSet(NamedTuple):
    """Verification problems with their answers.

    Attributes:
        problems: The problems.
        is_same_author: The true answer to each problem.
        background: Texts of the same kind, by people who are in no problem.
    """

    problems: list[Problem]
    is_same_author: list[bool]
    background: list[Document]


def english_problems(arguments: Namespace, path: str, count: int) -> ProblemSet:
    """Return `count` problems with each answer, from excerpts of the English texts of the corpus at DATA/`path`."""
    texts = read_and_parse(arguments.data / path, arguments)
    return draw_problems([excerpt(text, MAX_TEXT_CHARS) for text in texts if text.language == "en"], count)


def bilingual_problems(arguments: Namespace, name: str) -> list[ProblemSet]:
    """Return a set of cross-language problems for each direction, from a corpus such as `books/en-de`."""
    first, second = group_by_language(read_and_parse(arguments.data / f"{name}.jsonl", arguments)).values()
    return [draw_problems(first, 60, second), draw_problems(second, 60, first)]


def draw_problems(texts: list[Document], count: int, other_language: list[Document] | None = None) -> ProblemSet:
    """Return `count` same-author and `count` different-author problems, in turns.

    Half of the authors with enough texts are in problems, and everyone else makes the background. The known texts
    come from `texts`. So do the questioned ones, unless `other_language` has the authors' texts in a second language.
    """
    generator = random.Random(0)
    known_by_author = group_by_author(texts)
    questioned_by_author = group_by_author(other_language or texts)
    eligible = [
        author
        for author, author_texts in known_by_author.items()
        if min(len(author_texts), len(questioned_by_author.get(author, ()))) >= MIN_TEXTS_PER_AUTHOR
    ]
    tested = generator.sample(eligible, max(2, len(eligible) // 2))

    problems = []
    for number in range(count):
        author = tested[number % len(tested)]
        known_pool = known_by_author[author]
        if other_language:
            known_count = generator.choice((2, 4, 8))
        else:
            # Known texts come from an author's first half and questioned ones from the second, so that the two sides
            # are seldom parts of one work.
            known_pool = known_pool[: len(known_pool) // 2]
            known_count = generator.choice((1, 2, 4, 8))
        known = generator.sample(known_pool, min(len(known_pool), known_count))
        different_author = generator.choice([other for other in tested if other != author])
        for writer in (author, different_author):
            writer_texts = questioned_by_author[writer]
            questioned = generator.choice(writer_texts[len(writer_texts) // 2 :])
            problems.append(Problem.of(f"{number} {writer}", known, questioned))

    background = [text for text in texts + (other_language or []) if text.author not in tested]
    return ProblemSet(problems, [True, False] * count, background)


def random_sample(texts: list[Document], count: int) -> list[Document]:
    """Return up to `count` of the texts. The sample is the same in every run."""
    return random.Random(count).sample(texts, min(count, len(texts)))
