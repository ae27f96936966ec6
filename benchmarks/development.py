"""Same-language problems on which choices are made. docs/results.md marks their figures as development scores."""

import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from benchmarks.corpora import by_author, subreddits
from dtgrams import Document, read_corpus, read_problems
from dtgrams.corpus.pan.attribution_problems import attribution_problems, read_attribution_problem
from dtgrams.features.segments import evenly_spaced
from dtgrams.methods.planning import with_languages

# Candidates, and texts by each.
SMALL_SIZES = ((2, 8), (3, 3), (2, 1), (6, 1), (4, 20))
OUTSIDERS_OF_A_KIND = 15


class Development(NamedTuple):
    kind: str
    known: list[Document]
    unknown: list[Document]


def closed_problems(arguments: Namespace) -> Iterator[Development]:
    news = by_author(_read(arguments, "benchmarks/c10/C10train")).values()
    for known, unknown in ((slice(25), slice(25, 50)), (slice(25, 50), slice(25)), (slice(20, 28), slice(38, 50))):
        yield Development("news", *([text for own in news for text in own[side]] for side in (known, unknown)))

    for folder in attribution_problems(str(arguments.data / "benchmarks/pan18-train")):
        known_texts, unknown_texts, _ = read_attribution_problem(folder)
        yield Development("fiction", with_languages(known_texts), with_languages(unknown_texts))

    for name, language in (("en-de", "en"), ("en-de", "de"), ("en-fr", "fr")):
        books = by_author(_read(arguments, f"books/{name}.jsonl", language)).values()
        books = [own for own in books if len({text.work for text in own}) > 1]
        first = [text for own in books for text in own if text.work == own[0].work]
        yield Development("fiction", first, [text for own in books for text in own if text.work != own[0].work])

    papers = by_author(_read(arguments, "benchmarks/federalist/known")).values()
    for quarter in range(4):
        held = [text for own in papers for at, text in enumerate(own) if at * 4 // len(own) == quarter]
        yield Development("pamphlets", [text for own in papers for text in own if text not in held], held)

    for name, language in (("europarl-en-de", "en"), ("europarl-en-de", "de"), ("belgium-nl-fr", "nl")):
        speeches = by_author(_read(arguments, f"parliaments/{name}.jsonl", language)).values()
        speeches = [own for own in speeches if len(own) >= 20][:14]
        unequal = [text for at, own in enumerate(speeches) for text in own[:-11][: (2, 4, 8, 30)[at % 4]]]
        yield Development("speeches", unequal, [text for own in speeches for text in own[-10:]])

    for known, unknown, _ in subreddits(arguments, 2):
        yield Development("comments", with_languages(known), with_languages(unknown))


def open_problems(arguments: Namespace) -> Iterator[Development]:
    """The closed problems without some of their candidates, and small ones drawn from them."""
    chance = random.Random(0)
    for kind, known, unknown in closed_problems(arguments):
        own, unknown = by_author(known), [unknown[at] for at in evenly_spaced(len(unknown), 120)]
        kept = chance.sample(list(own), max(3, round(0.75 * len(own))))
        yield Development(kind, [text for author in sorted(kept) for text in own[author]], unknown)
        for candidates, texts in chance.sample(SMALL_SIZES, 3) if len(own) > 5 else ():
            kept = chance.sample(list(own), candidates)
            tested = [text for text in unknown if text.author in kept or chance.random() < 0.3]
            yield Development(kind, [text for author in sorted(kept) for text in own[author][:texts]], tested)


def outsiders(arguments: Namespace) -> dict[tuple[str, str], list[Document]]:
    """A few texts of each kind and language, without authors."""
    found = {}
    for kind, _, unknown in closed_problems(arguments):
        found.setdefault((kind, str(unknown[0].language)), []).extend(unknown)
    for kind, name in (("essays", "pan14-essays"), ("textbooks", "pan13")):
        problems = read_problems(str(arguments.data / "benchmarks" / name / "train"))
        found[kind, "en"] = [text for problem in problems for text in problem.texts]
    return {
        key: [replace(texts[at], author=None) for at in evenly_spaced(len(texts), OUTSIDERS_OF_A_KIND)]
        for key, texts in found.items()
    }


def _read(arguments: Namespace, name: str, language: str | None = None) -> list[Document]:
    texts = with_languages(read_corpus(str(arguments.data / name)))
    return [text for text in texts if language in (None, text.language)]
