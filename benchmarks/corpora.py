"""Attribution problems made from the corpora of docs/results.md.

A domain is a language or a subreddit. A problem has its known texts in one domain and its unknown texts in another.
A draw is a random choice of candidate authors and of their documents, and gives one problem in each direction.
"""

import json
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from benchmarks.common import encode, read_and_parse
from dtgrams import Document, read_corpus
from dtgrams.evaluation.trials import BACKGROUND_DOCUMENTS, Entry, draw_trials
from dtgrams.features.segments import evenly_spaced

T = TypeVar("T")
# The size of a draw in Murauer and Specht 2021: this many candidates, with this many documents in each domain.
CANDIDATES = 10
DOCUMENTS = 10
# Twelve speakers of europarl-en-de have this many documents in both languages, and only seven have ten.
MIN_DOCUMENTS = 8


class Split(NamedTuple):
    """One attribution problem.

    Attributes:
        known: The candidates' texts to learn from.
        unknown: The texts to attribute. They carry their true authors.
        background: Texts of the same kind by people who are not candidates.
    """

    known: list[Document]
    unknown: list[Document]
    background: list[Document]


def authors_of(documents: Iterable[Document]) -> list[str]:
    """Return the author of each document, in the documents' order."""
    return [str(document.author) for document in documents]


def group_by_author(documents: Iterable[Document]) -> dict[str, list[Document]]:
    """Return each author's documents, with the authors in alphabetical order."""
    groups = defaultdict(list)
    for document in documents:
        groups[str(document.author)].append(document)
    return dict(sorted(groups.items()))


def groups_of_four(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield each author's documents four at a time. The last one to three of an author are left out."""
    for author_documents in group_by_author(documents).values():
        for start in range(0, len(author_documents) - 3, 4):
            yield author_documents[start : start + 4]


def evenly_spaced_sample(items: Sequence[T], count: int) -> list[T]:
    """Return up to `count` items, taken at even steps through the sequence."""
    return [items[index] for index in evenly_spaced(len(items), count)]


def bilingual_splits(arguments: Namespace, name: str, draws: int) -> list[Split]:
    """Return cross-language problems from a corpus such as `books/en-de` or `parliaments/belgium-nl-fr`."""
    documents = encode(read_and_parse(next(arguments.data.glob(f"{name}.jsonl*")), arguments), arguments.cache)
    return draw_splits(documents, [str(document.language) for document in documents], draws)


def subreddit_splits(arguments: Namespace, draws: int) -> list[Split]:
    """Return cross-topic problems, which learn from one subreddit and test on another."""
    path = arguments.data / "reddit-topics/askreddit-worldnews.jsonl"
    subreddits = [json.loads(line)["subreddit"] for line in path.read_bytes().splitlines()]
    return draw_splits(read_corpus(str(path)), subreddits, draws)


def draw_splits(documents: list[Document], domains: Sequence[str], draws: int) -> list[Split]:
    """Return two problems for each draw, by the protocol of Murauer and Specht 2021.

    `domains` has each document's domain. Candidates are drawn among the authors with enough documents in every
    domain, and all authors who are not drawn make the background.
    """
    entries = [
        Entry(document.id, str(document.author), domain) for document, domain in zip(documents, domains, strict=True)
    ]
    document_counts: Counter[tuple[str, str]] = Counter()
    background_pool = []
    for entry in entries:
        document_counts[entry.author, entry.domain] += 1
        if document_counts[entry.author, entry.domain] <= BACKGROUND_DOCUMENTS:
            background_pool.append(entry)

    def has_enough_documents(author: str) -> bool:
        return all(document_counts[author, domain] >= MIN_DOCUMENTS for domain in set(domains))

    eligible = [entry for entry in entries if has_enough_documents(entry.author)]
    documents_by_id = {document.id: document for document in documents}
    splits = []
    for trial in draw_trials(eligible, draws=draws, authors=CANDIDATES, documents=DOCUMENTS):
        candidates = {entry.author for entry in trial.train}
        known = [documents_by_id[entry.id] for entry in trial.train]
        unknown = [documents_by_id[entry.id] for entry in trial.test]
        background = [documents_by_id[entry.id] for entry in background_pool if entry.author not in candidates]
        splits.append(Split(known, unknown, background))
    return splits
