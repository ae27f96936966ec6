"""Making solved problems from a background whose texts have authors, to test verification on texts of that kind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.document import Document
from dtgrams.features.segments import work_of
from dtgrams.methods.calibration.background import person_of

# The authors of a fold are paired with one another, and the rest of the background gives their references.
_AUTHORS_PER_FOLD = 4
_MIN_FOLDS = 2
_MAX_FOLDS = 5
_MAX_KNOWN_TEXTS = 8
_MAX_QUESTIONED_TEXTS = 3


class Fold(NamedTuple):
    """The keys of some people, the problems made from their texts, and whether each problem has one author."""

    people: frozenset[str]
    problems: list[Problem]
    same: list[bool]


def background_folds(known_side: Sequence[Document], questioned_side: Sequence[Document]) -> Iterator[Fold]:
    """Yield folds of problems, or none if too few authors have two works. No work is on both sides of a problem.

    The arguments are the references in the known texts' language, and those in the questioned text's.
    """
    known_by_person = _by_person(known_side)
    sides = {}
    for person, texts in _by_person(questioned_side).items():
        works = list(dict.fromkeys(map(work_of, texts)))
        held_out = works[: min(_MAX_QUESTIONED_TEXTS, -(-len(works) // 3))]
        known = [text for text in known_by_person[person] if work_of(text) not in held_out]
        questioned = [text for text in texts if work_of(text) in held_out]
        if known:
            sides[person] = (tuple(known[:_MAX_KNOWN_TEXTS]), questioned[:_MAX_QUESTIONED_TEXTS])

    people = list(sides)
    fold_count = min(_MAX_FOLDS, len(people) // _AUTHORS_PER_FOLD)
    if fold_count < _MIN_FOLDS:
        return
    for start in range(0, fold_count * _AUTHORS_PER_FOLD, _AUTHORS_PER_FOLD):
        members = people[start : start + _AUTHORS_PER_FOLD]
        pairs = [(author, writer, text) for author in members for writer in members for text in sides[writer][1]]
        problems = [Problem("", sides[author][0], text) for author, _, text in pairs]
        yield Fold(frozenset(members), problems, [author == writer for author, writer, _ in pairs])


def _by_person(texts: Sequence[Document]) -> dict[str, list[Document]]:
    groups = defaultdict(list)
    for text in texts:
        if text.author:
            groups[person_of(text)].append(text)
    return groups
