"""Split a corpus for cross-validation: which texts are tested in each fold, and which are known (trained on).

A group is a set of texts that must stay on one side of every split, such as the samples of one novel.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.languages import most_common_language
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.hashing import digest

# The language of the known texts, and the language of the tested texts. The two may be the same.
Direction = tuple[str, str]


class Split(NamedTuple):
    """One round of cross-validation. The author of every tested text also has a known text.

    Attributes:
        fold: The round's number, from 1.
        known: The indices of the texts that the methods are trained on.
        tested: The indices of the texts that they attribute.
    """

    fold: int
    known: list[int]
    tested: list[int]


def choose_directions(texts: Sequence[Document], train: str | None, test: str | None) -> list[Direction]:
    """Return the languages to train and test in. If only `train` or only `test` is given, it stands for both.

    If neither is given, and at least half of the authors write in the same two languages, there are two directions:
    train in either language and test in the other. Otherwise training and testing are both in the most common language.
    The known texts are never in a mix of languages, since a text's language would then give its author away.
    """
    authors_by_language = defaultdict(set)
    for text in texts:
        authors_by_language[str(text.language)].add(text.author)
    languages = sorted(authors_by_language)
    for language in (train, test):
        if language and language not in languages:
            raise InputError(f"the corpus has no text in '{language}', only in {', '.join(languages)}")
    if named := train or test:
        return [(train or named, test or named)]

    bilingual_authors = {
        (first, second): len(authors_by_language[first] & authors_by_language[second])
        for first, second in combinations(languages, 2)
    }
    if bilingual_authors:
        first, second = max(bilingual_authors, key=lambda pair: bilingual_authors[pair])
        author_count = len({text.author for text in texts})
        if bilingual_authors[first, second] >= max(2, author_count / 2):
            return [(first, second), (second, first)]
    main_language = most_common_language(texts)
    return [(main_language, main_language)]


def make_splits(
    texts: Sequence[Document], groups: Sequence[str], directions: Sequence[Direction], folds: int, seed: int
) -> list[Split]:
    """Return up to `folds` splits for each direction. `groups` has each text's group.

    No group is on both sides of a split, even if its texts are an original and its translation. A fold is dropped if
    it has fewer than two known authors, or no text by any of them to test.
    """
    splits: list[Split] = []
    for train_language, test_language in directions:
        train_pool = [index for index, text in enumerate(texts) if text.language == train_language]
        test_pool = [index for index, text in enumerate(texts) if text.language == test_language]
        train_groups = {groups[index] for index in train_pool}
        test_groups = [groups[index] for index in test_pool]
        test_authors = [str(texts[index].author) for index in test_pool]
        # If no group is in both pools, as is usual across languages, everything can be tested in a single fold.
        fold_count = 1 if train_groups.isdisjoint(test_groups) else folds
        fold_of_group = _assign_folds(test_groups, test_authors, fold_count, seed)

        for fold in sorted(set(fold_of_group.values())):
            known = [index for index in train_pool if fold_of_group.get(groups[index]) != fold]
            candidates = {texts[index].author for index in known}
            in_fold = [index for index in test_pool if fold_of_group[groups[index]] == fold]
            tested = [index for index in in_fold if texts[index].author in candidates]
            if tested and len(candidates) > 1:
                splits.append(Split(len(splits) + 1, known, tested))
    return splits


def _assign_folds(groups: Sequence[str], authors: Sequence[str], folds: int, seed: int) -> dict[str, int]:
    """Return each group's fold, numbered from 0. `groups` and `authors` have an entry for each text.

    A group goes to the fold that has the fewest groups by its authors so far, and among those to the one with the
    fewest texts. scikit-learn's `StratifiedGroupKFold` will not do: it may put both of an author's two works in one
    fold, and then that author cannot be tested.
    """
    group_sizes = Counter(groups)
    authors_by_group = defaultdict(set)
    for group, author in zip(groups, authors, strict=True):
        authors_by_group[group].add(author)
    fold_count = min(folds, len(group_sizes))
    texts_per_fold = np.zeros(fold_count, dtype=int)
    groups_per_fold = {author: np.zeros(fold_count, dtype=int) for author in set(authors)}

    # Groups are taken author by author, and each author's in an order that the seed shuffles.
    ordered_groups = sorted(group_sizes, key=lambda group: (min(authors_by_group[group]), digest(seed, group)))
    fold_of_group = {}
    for group in ordered_groups:
        groups_by_same_authors = np.sum([groups_per_fold[author] for author in authors_by_group[group]], axis=0)
        # `lexsort` sorts by its last key first.
        fold = int(np.lexsort((texts_per_fold, groups_by_same_authors))[0])
        fold_of_group[group] = fold
        texts_per_fold[fold] += group_sizes[group]
        for author in authors_by_group[group]:
            groups_per_fold[author][fold] += 1
    return fold_of_group
