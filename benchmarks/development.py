"""The development problems: same-language attribution problems on which the blend's settings were chosen.

Figures on them overestimate accuracy, so docs/results.md marks them. Every unknown text is by a candidate.
"""

from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.corpora import group_by_author
from dtgrams import Document, read_corpus
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.attribution_problems import attribution_problem_folders, read_attribution_problem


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
