"""The development problems: same-language attribution problems on which constants are fitted and choices are made.

Figures on them overestimate accuracy, so docs/results.md marks them. In a closed problem every unknown text is by a
candidate. In an open problem some are by strangers, who are none of the candidates.
"""

import random
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from benchmarks.corpora import evenly_spaced_sample, group_by_author, subreddit_splits
from dtgrams import Document, read_corpus, read_problems
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.attribution_problems import attribution_problem_folders, read_attribution_problem

# The sizes of the small open problems, as (candidates, known texts by each).
SMALL_SIZES = ((2, 8), (3, 3), (2, 1), (6, 1), (4, 20))
SMALL_PROBLEMS_PER_CLOSED_PROBLEM = 3
MAX_UNKNOWN_TEXTS = 120
# A large open problem keeps this share of the candidates, and a small one this share of the strangers' texts.
KEPT_CANDIDATES_SHARE = 0.75
KEPT_STRANGERS_SHARE = 0.3
SAMPLE_TEXTS_PER_KIND = 15


class DevelopmentProblem(NamedTuple):
    """An attribution problem, whose `kind` is the kind of its texts, such as "news" or "fiction"."""

    kind: str
    known: list[Document]
    unknown: list[Document]


def closed_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    yield from _news_problems(arguments)
    yield from _fiction_problems(arguments)
    yield from _pamphlet_problems(arguments)
    yield from _speech_problems(arguments)
    for split in subreddit_splits(arguments, draws=2):
        yield DevelopmentProblem("comments", assign_languages(split.known), assign_languages(split.unknown))


def open_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    """Yield each closed problem without some of its candidates, and then a few small problems drawn from it."""
    generator = random.Random(0)
    for kind, all_known, all_unknown in closed_problems(arguments):
        known_by_author = group_by_author(all_known)
        authors = list(known_by_author)
        unknown = evenly_spaced_sample(all_unknown, MAX_UNKNOWN_TEXTS)
        candidates = generator.sample(authors, max(3, round(KEPT_CANDIDATES_SHARE * len(authors))))
        known = [text for author in sorted(candidates) for text in known_by_author[author]]
        yield DevelopmentProblem(kind, known, unknown)

        if len(authors) < max(candidate_count for candidate_count, _ in SMALL_SIZES):
            continue
        for candidate_count, text_count in generator.sample(SMALL_SIZES, SMALL_PROBLEMS_PER_CLOSED_PROBLEM):
            candidates = generator.sample(authors, candidate_count)
            known = [text for author in sorted(candidates) for text in known_by_author[author][:text_count]]
            tested = [
                text for text in unknown if text.author in candidates or generator.random() < KEPT_STRANGERS_SHARE
            ]
            yield DevelopmentProblem(kind, known, tested)


def samples_by_kind(arguments: Namespace) -> dict[tuple[str, str], list[Document]]:
    """Return a few texts for each (kind, language), with their authors removed.

    They are put to problems of other kinds, where no candidate should be named for them.
    """
    texts_by_kind = defaultdict(list)
    for problem in closed_problems(arguments):
        texts_by_kind[problem.kind, str(problem.unknown[0].language)].extend(problem.unknown)
    for kind, name in (("essays", "pan14-essays"), ("textbooks", "pan13")):
        pan_problems = read_problems(str(arguments.data / "benchmarks" / name / "train"))
        texts_by_kind[kind, "en"] = [text for pan_problem in pan_problems for text in pan_problem.texts]
    samples = {}
    for key, texts in texts_by_kind.items():
        samples[key] = [replace(text, author=None) for text in evenly_spaced_sample(texts, SAMPLE_TEXTS_PER_KIND)]
    return samples


def _news_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    """Divide the 50 training articles of each C10 author: into halves both ways, and into 8 known and 12 unknown."""
    authors_articles = _read_by_author(arguments, "benchmarks/c10/C10train")
    divisions = ((slice(25), slice(25, 50)), (slice(25, 50), slice(25)), (slice(20, 28), slice(38, 50)))
    for known_part, unknown_part in divisions:
        known = [text for articles in authors_articles for text in articles[known_part]]
        unknown = [text for articles in authors_articles for text in articles[unknown_part]]
        yield DevelopmentProblem("news", known, unknown)


def _fiction_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    """Yield PAN'18's training problems, and then problems of books in which only each author's first work is known."""
    for folder in attribution_problem_folders(str(arguments.data / "benchmarks/pan18-train")):
        known_texts, unknown_texts, _ = read_attribution_problem(folder)
        yield DevelopmentProblem("fiction", assign_languages(known_texts), assign_languages(unknown_texts))

    for name, language in (("en-de", "en"), ("en-de", "de"), ("en-fr", "fr")):
        known = []
        unknown = []
        for passages in _read_by_author(arguments, f"books/{name}.jsonl", language):
            if len({text.work for text in passages}) > 1:
                known += [text for text in passages if text.work == passages[0].work]
                unknown += [text for text in passages if text.work != passages[0].work]
        yield DevelopmentProblem("fiction", known, unknown)


def _pamphlet_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    """Hold out each quarter of every author's undisputed Federalist papers in turn."""
    authors_papers = _read_by_author(arguments, "benchmarks/federalist/known")
    for quarter in range(4):
        held_out = []
        for papers in authors_papers:
            held_out += [paper for index, paper in enumerate(papers) if index * 4 // len(papers) == quarter]
        known = [paper for papers in authors_papers for paper in papers if paper not in held_out]
        yield DevelopmentProblem("pamphlets", known, held_out)


def _speech_problems(arguments: Namespace) -> Iterator[DevelopmentProblem]:
    """Give up to 14 speakers very unequal numbers of known speeches, and test on the last ten of each."""
    known_counts = (2, 4, 8, 30)
    for name, language in (("europarl-en-de", "en"), ("europarl-en-de", "de"), ("belgium-nl-fr", "nl")):
        speakers = _read_by_author(arguments, f"parliaments/{name}.jsonl", language)
        frequent_speakers = [speeches for speeches in speakers if len(speeches) >= 20][:14]
        known = []
        unknown = []
        for index, speeches in enumerate(frequent_speakers):
            # One document between the known and the unknown ones is left unused.
            known += speeches[:-11][: known_counts[index % len(known_counts)]]
            unknown += speeches[-10:]
        yield DevelopmentProblem("speeches", known, unknown)


def _read_by_author(arguments: Namespace, name: str, language: str | None = None) -> list[list[Document]]:
    """Return a list of texts for each author of a corpus. With a `language`, texts in other languages are left out."""
    texts = assign_languages(read_corpus(str(arguments.data / name)))
    if language:
        texts = [text for text in texts if text.language == language]
    return list(group_by_author(texts).values())
