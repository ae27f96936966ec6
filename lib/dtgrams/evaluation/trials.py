"""The evaluation protocol of the DT-grams paper (Murauer and Specht 2021): train in one domain, test in the other.

A domain is a kind of text, usually a language, and a pair is two domains with the authors who write in both. A draw
picks some of those authors as candidates, and some of their documents, pseudo-randomly. It gives two trials, one in
each direction. A trial's background is documents by other people, which show a method what is usual in each domain.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dtgrams.methods.background.statistics import MIN_TEXTS

# A draw's background has up to this many of the pair's authors who are not candidates.
BACKGROUND_AUTHORS = 20
# It has up to this many documents by each of those authors in each domain.
BACKGROUND_DOCUMENTS = 30
# If the pair has fewer authors to spare than this, documents by people outside it are added. The pair's own authors are
# the best background, since they are the same people in both domains.
_MIN_BACKGROUND_AUTHORS_FROM_PAIR = 5


class Entry(NamedTuple):
    """A reference to a document, without its text."""

    id: str
    author: str
    domain: str


@dataclass(frozen=True)
class Trial:
    """One direction of one draw.

    Attributes:
        draw: The draw's number, from 0.
        train: The candidates' documents in `train_domain`.
        test: The candidates' documents in `test_domain`.
        background: Other people's documents in both domains. If they are too few, a method takes what is usual in a
            language from the statistics that are shipped with dtgrams.
    """

    draw: int
    train_domain: str
    test_domain: str
    train: tuple[Entry, ...]
    test: tuple[Entry, ...]
    background: tuple[Entry, ...]


def sort_key(seed: int, draw: int, name: str) -> str:
    """Return the hash by which a draw shuffles an author's name or a document's id.

    Unlike a random generator, a hash can also be computed by Spark, and does not depend on the order of the rows.
    """
    return hashlib.sha256(f"{seed}|{draw}|{name}".encode()).hexdigest()


def draw_trials(
    entries: Iterable[Entry], others: Sequence[Entry] = (), *, draws: int, authors: int, documents: int, seed: int = 0
) -> list[Trial]:
    """Return two trials for each draw, one in each direction.

    Args:
        entries: The documents of one pair.
        others: Documents by people outside the pair, which join the background if the pair has few authors to spare.
        draws: The number of draws.
        authors: The number of candidates in a draw.
        documents: The number of documents for each candidate and domain. It is lowered to the fewest that any author of
            the pair has in a domain.
        seed: Another seed gives other draws.
    """
    by_author_and_domain: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        by_author_and_domain[entry.author, entry.domain].append(entry)
    first, second = sorted({domain for _, domain in by_author_and_domain})
    pair_authors = {author for author, _ in by_author_and_domain}
    outside_background = _outside_background(others, (first, second), pair_authors)
    documents = min(documents, *(len(group) for group in by_author_and_domain.values()))

    trials = []
    for number in range(draws):
        draw = _Draw(seed, number, by_author_and_domain)
        shuffled_authors = draw.shuffle_authors(pair_authors)
        candidates = shuffled_authors[:authors]
        spare_authors = shuffled_authors[authors : authors + BACKGROUND_AUTHORS]

        background = draw.pick_documents(spare_authors, first, BACKGROUND_DOCUMENTS)
        background += draw.pick_documents(spare_authors, second, BACKGROUND_DOCUMENTS)
        if len(spare_authors) < _MIN_BACKGROUND_AUTHORS_FROM_PAIR:
            background += outside_background

        in_first = draw.pick_documents(candidates, first, documents)
        in_second = draw.pick_documents(candidates, second, documents)
        trials.append(Trial(number, first, second, train=in_first, test=in_second, background=background))
        trials.append(Trial(number, second, first, train=in_second, test=in_first, background=background))
    return trials


@dataclass(frozen=True)
class _Draw:
    """One pseudo-random order of a pair's authors and documents."""

    seed: int
    number: int
    by_author_and_domain: Mapping[tuple[str, str], list[Entry]]

    def shuffle_authors(self, authors: Iterable[str]) -> list[str]:
        return sorted(authors, key=lambda author: sort_key(self.seed, self.number, author))

    def pick_documents(self, authors: Iterable[str], domain: str, count: int) -> tuple[Entry, ...]:
        """Return up to `count` documents in the domain by each author, with the authors in alphabetical order."""
        picked = []
        for author in sorted(authors):
            entries = self.by_author_and_domain.get((author, domain), [])
            shuffled = sorted(entries, key=lambda entry: sort_key(self.seed, self.number, entry.id))
            picked += shuffled[:count]
        return tuple(picked)


def _outside_background(others: Sequence[Entry], domains: tuple[str, str], pair_authors: set[str]) -> tuple[Entry, ...]:
    """Return the documents in the two domains by people outside the pair, or none if either domain has too few."""
    usable = sorted(entry for entry in others if entry.domain in domains and entry.author not in pair_authors)
    for domain in domains:
        if sum(entry.domain == domain for entry in usable) < MIN_TEXTS:
            return ()
    return tuple(usable)
