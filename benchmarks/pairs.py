"""Verification problems made from corpora with authors, and backgrounds of a like or an unlike kind."""

import random
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.common import parsed_corpus
from benchmarks.corpora import by_author
from dtgrams import Document, Problem
from dtgrams.features.segments import excerpt

TEXT_CHARS = 4_000


class Pairs(NamedTuple):
    """`others` are texts of the same kind by people who are in no problem."""

    problems: list[Problem]
    same: list[bool]
    others: list[Document]


def english(arguments: Namespace, name: str) -> list[Document]:
    texts = parsed_corpus(arguments.data / name, arguments)
    return [excerpt(text, TEXT_CHARS) for text in texts if text.language == "en"]


def pairs_of(texts: list[Document], count: int, questioned: list[Document] | None = None) -> Pairs:
    """Half of the authors give `count` problems with each answer. `questioned` has their texts in another language."""
    chance, own, later = random.Random(0), by_author(texts), by_author(questioned or texts)
    able = [author for author in own if len(own[author]) >= 4 and len(later.get(author, ())) >= 4]
    tested = chance.sample(able, max(2, len(able) // 2))

    def problems() -> Iterator[Problem]:
        for number in range(count):
            author = tested[number % len(tested)]
            # Texts from opposite ends of an author's are seldom of one work.
            early = own[author] if questioned else own[author][: len(own[author]) // 2]
            known = chance.sample(early, min(len(early), chance.choice((2, 4, 8) if questioned else (1, 2, 4, 8))))
            for writer in (author, chance.choice([each for each in tested if each != author])):
                yield Problem.of(f"{number} {writer}", known, chance.choice(later[writer][len(later[writer]) // 2 :]))

    return Pairs(
        list(problems()), [True, False] * count, [x for x in (*texts, *(questioned or ())) if x.author not in tested]
    )


def sample(texts: list[Document], count: int) -> list[Document]:
    return random.Random(count).sample(texts, min(count, len(texts)))
