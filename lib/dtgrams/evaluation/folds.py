"""Which texts of a corpus are tested, and which are known meanwhile."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.methods.planning import commonest

# The language of the known texts, and that of the tested ones.
Direction = tuple[str, str]


class Split(NamedTuple):
    """Places in the corpus. The author of every tested text has a known one."""

    fold: int
    known: list[int]
    tested: list[int]


def directions_in(texts: Sequence[Document], train: str | None, test: str | None) -> list[Direction]:
    """Unless a language is named: both ways between two that half of the authors share, or else within the commonest.

    Languages are never mixed among the known texts, where they would give their authors away.
    """
    writers = defaultdict(set)
    for text in texts:
        writers[str(text.language)].add(text.author)
    for language in filter(None, (train, test)):
        if language not in writers:
            raise InputError(f"the corpus has no text in '{language}', only in {', '.join(sorted(writers))}")
    if train or test:
        return [(train or str(test), test or str(train))]
    shared = {pair: len(writers[pair[0]] & writers[pair[1]]) for pair in combinations(sorted(writers), 2)}
    pair = max(shared, key=shared.__getitem__, default=None)
    if pair and shared[pair] >= max(2, len({text.author for text in texts}) / 2):
        return [pair, (pair[1], pair[0])]
    usual = str(commonest(text.language for text in texts))
    return [(usual, usual)]


def splits_of(
    texts: Sequence[Document], groups: Sequence[str], directions: Sequence[Direction], folds: int, seed: int
) -> list[Split]:
    """Texts of one group are never on both sides, even if one is another's translation."""
    found: list[Split] = []
    for train, test in directions:
        known, tested = ([at for at, text in enumerate(texts) if text.language == each] for each in (train, test))
        authors = [str(texts[at].author) for at in tested]
        spans_both = not {groups[at] for at in known}.isdisjoint(groups[at] for at in tested)
        fold_of = dealt_out([groups[at] for at in tested], authors, folds if spans_both else 1, seed)
        for fold in sorted(set(fold_of.values())):
            own = [at for at in known if fold_of.get(groups[at]) != fold]
            candidates = {texts[at].author for at in own}
            asked = [at for at in tested if fold_of[groups[at]] == fold and texts[at].author in candidates]
            if asked and len(candidates) > 1:
                found.append(Split(len(found) + 1, own, asked))
    return found


def dealt_out(groups: Sequence[str], authors: Sequence[str], folds: int, seed: int) -> dict[str, int]:
    """Each group's fold. A group goes where its authors have the fewest, and then where the fewest texts are.

    scikit-learn's `StratifiedGroupKFold` may put both of an author's two works in one fold.
    """
    writers, sizes = defaultdict(set), Counter(groups)
    for group, author in zip(groups, authors, strict=True):
        writers[group].add(author)
    taken: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(min(folds, len(sizes)), dtype=int))
    texts, found = np.zeros(min(folds, len(sizes)), dtype=int), {}
    for group in sorted(sizes, key=lambda group: (min(writers[group]), digest(seed, group))):
        found[group] = fold = int(np.lexsort((texts, np.sum([taken[author] for author in writers[group]], axis=0)))[0])
        texts[fold] += sizes[group]
        for author in writers[group]:
            taken[author][fold] += 1
    return found
