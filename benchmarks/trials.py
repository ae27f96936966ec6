"""The trials on which the calibration is fitted and tested.

A trial has known texts by some candidates, unknown texts by them and by strangers, and perhaps a background. In a
trial of verification, each candidate is asked about by themselves. No work is on both sides of a trial, and nobody in
its background wrote an unknown text.
"""

import json
import random
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.common import encode
from benchmarks.corpora import authors_of, group_by_author
from benchmarks.subject import encoder_subject_scores
from dtgrams import Document, read_corpus
from dtgrams.corpus.languages import assign_languages, most_common_language
from dtgrams.corpus.pan.attribution_problems import attribution_problem_folders, read_attribution_problem
from dtgrams.evaluation.subject import subject_scores
from dtgrams.features.segments import excerpt, join_texts, work_of
from dtgrams.methods.background.selection import group_by_language
from dtgrams.syntax.parsing import parse_documents

CANDIDATE_COUNTS = (2, 3, 5, 10)
_DRAWS = {2: 16, 3: 12, 5: 8, 10: 6, 30: 1}
# For each draw, how many candidates are from the corpus, and how many from one of another kind.
_TWO_KINDS_DRAWS = {
    "two kinds": ((1, 1), (1, 1), (1, 2), (1, 2), (1, 4), (2, 2), (4, 4)),
    "two kinds, one known work": ((1, 1), (1, 2), (1, 3)),
}
_MIN_KNOWN_TEXTS = 4
_MAX_KNOWN_TEXTS = 8
_TEXTS_PER_SIDE = 16
_BACKGROUND_AUTHORS = 15
_CANDIDATES_TO_VERIFY = 4
# Strangers' texts on a candidate's subject are the nearest tenth of a random sample.
_SUBJECT_SAMPLE = 10 * _TEXTS_PER_SIDE
_EXCERPT_CHARS = (250, 500, 1_000)
# A corpus's kind is the first word of its name, except for these.
_KINDS = {
    "drama": "novels",
    "british": "novels",
    "books": "novels",
    "parliaments": "speeches",
    "reddit": "comments",
    "pan18": "fan fiction",
    "c10": "news",
    "bilinguals": "blogs",
}
# The other methods of `verify` than the default are calibrated on these corpora.
PARSED_CORPORA = tuple(
    f"authors/{name}-en" for name in ("blogs-open", "essays-ebg", "news-reuters40", "novels-100", "technical-peps")
)
CROSS_TOPIC_CORPORA = ("reddit-topics/askreddit-worldnews", "benchmarks/pan18-train")
BOOK_CORPORA = ("benchmarks/british-fiction", "books/en-de", "books/en-fr")
OTHER_CORPORA = "other corpora"
SHARED_SUBJECT = "shared subject"
# Across languages a stranger's subject is judged in two ways. The second also picks strangers whose content words
# resemble a candidate's by chance, and so is the worst case for `--with-subject`.
SUBJECT_JUDGES = {SHARED_SUBJECT: subject_scores, "shared subject by the encoder": encoder_subject_scores}
# No calibration is fitted on the trials of these scenarios.
OUTSIDE_THE_FIT = (OTHER_CORPORA, *SUBJECT_JUDGES)


class Trial(NamedTuple):
    """One set of candidates with its unknown texts, which carry their true authors.

    An unknown text's `group` is its form: `text` as in the corpus, an `excerpt`, or several texts `joined`.
    """

    scenario: str
    known: list[Document]
    unknown: list[Document]
    background: list[Document]
    is_verification: bool = False


def kind_of(corpus: str) -> str:
    """Return the kind of text in a corpus, such as `letters` for `authors/letters-escher-de`."""
    name = corpus.removeprefix("authors/").removeprefix("benchmarks/").replace("bilinguals/letters", "letters")
    first_word = name.replace("/", "-").split("-")[0]
    return _KINDS.get(first_word, first_word)


def corpora_in(data: Path, *folders: str) -> list[str]:
    """Return the names of the corpora in some folders of DATA, such as `books/en-de`."""
    return [
        f"{path.parent.name}/{path.name.split('.')[0]}"
        for folder in folders
        for path in sorted(data.glob(f"{folder}/*.jsonl*"))
    ]


@cache
def load(data: Path, corpus: str, parse_cache: str | None = None) -> list[Document]:
    """Return a corpus's texts. With the folder of a parse cache, they are parsed."""
    [path] = data.glob(f"{corpus}.jsonl*")
    texts = assign_languages(read_corpus(str(path)))
    return parse_documents(texts, "compact", parse_cache) if parse_cache else texts


@cache
def load_encoded(data: Path, corpus: str, cache_folder: str) -> list[Document]:
    return encode(load(data, corpus, cache_folder), cache_folder)


class Sampler:
    """Draws trials from one corpus.

    Args:
        seed: Seeds the draws.
        texts: The corpus, or its texts in the language of the known texts.
        translated: For trials across languages, the same people's texts in the language of the unknown texts.
        min_known: The fewest known texts that a candidate has, unless a draw asks for fewer.
    """

    def __init__(
        self,
        seed: str,
        texts: Sequence[Document],
        translated: Sequence[Document] = (),
        min_known: int = _MIN_KNOWN_TEXTS,
    ) -> None:
        self.random = random.Random(seed)
        self.texts = group_by_author(texts)
        self.translated = group_by_author(translated)
        self.authors = [author for author in self.texts if author in self.translated or not translated]
        self.min_known = min_known
        self.eligible = [author for author in self.authors if self._most_known_texts(author) >= min_known]

    def allows(self, candidates: int, background: int = 0) -> bool:
        """Return whether the corpus has enough people for a trial, with a stranger among them."""
        return candidates <= len(self.eligible) and candidates + background < len(self.authors)

    def draw(
        self,
        scenario: str,
        candidates: int,
        background: int = 0,
        known_texts: int = _MAX_KNOWN_TEXTS,
        strangers: int = _TEXTS_PER_SIDE,
    ) -> Trial:
        """Draw so many candidates and background authors, and at most so many known texts and strangers."""
        chosen = self.random.sample(self.eligible, candidates)
        others = self.sample([author for author in self.authors if author not in chosen], len(self.authors))
        known = []
        by_candidates = []
        for author in chosen:
            learnt, held_out = self._split(author)
            known += self.sample(learnt, known_texts)
            by_candidates.append(held_out)
        by_strangers = [self._split(author)[1] for author in others[background:][:strangers]]
        other_texts = [
            text
            for author in others[:background]
            for texts in (self.texts[author], self.translated.get(author, []))
            for text in self.sample(texts, _MAX_KNOWN_TEXTS)
        ]
        return Trial(
            scenario,
            known,
            self._unknown(by_candidates, _TEXTS_PER_SIDE) + self._unknown(by_strangers, strangers),
            other_texts,
        )

    def draw_on_shared_subject(self, candidates: int) -> Trial:
        """Draw a trial whose strangers' texts are those that share most rare words with some candidate's texts."""
        trial = self.draw(SHARED_SUBJECT, candidates)
        known = group_by_author(trial.known)
        by_strangers = [text for author in self.authors if author not in known for text in self.texts[author]]
        by_strangers = self.sample(by_strangers, _SUBJECT_SAMPLE)
        vectoriser = TfidfVectorizer(sublinear_tf=True, max_df=0.1)
        rows = vectoriser.fit_transform([text.text for text in (*by_strangers, *trial.known)])
        cosines = (rows[len(by_strangers) :] @ rows[: len(by_strangers)].T).toarray()
        nearness = pd.DataFrame(cosines).groupby(np.array(authors_of(trial.known))).mean().max()
        nearest = [_in_form(by_strangers[index], "text") for index in nearness.nlargest(_TEXTS_PER_SIDE).index]
        return trial._replace(unknown=[text for text in trial.unknown if text.author in known] + nearest)

    def draw_across_on_shared_subject(self, candidates: int) -> Iterator[Trial]:
        """Draw candidates, and yield a trial for each judge, with the tenth of strangers' texts nearest in subject."""
        trial = self.draw(SHARED_SUBJECT, candidates)
        known = group_by_author(trial.known)
        by_candidates = [text for text in trial.unknown if text.author in known]
        by_strangers = [text for author in self.authors if author not in known for text in self.translated[author]]
        by_strangers = self.sample(by_strangers, _SUBJECT_SAMPLE)
        for scenario, judge in SUBJECT_JUDGES.items():
            order = np.argsort(-judge(trial.known, by_strangers).max(axis=1), kind="stable")
            nearest = [_in_form(by_strangers[index], "text") for index in order[: -(-len(order) // 10)]]
            yield trial._replace(scenario=scenario, unknown=by_candidates + nearest)

    def sample(self, items: Sequence, count: int) -> list:
        return self.random.sample(list(items), min(count, len(items)))

    def people(self, texts: Sequence[Document], count: int) -> list[Document]:
        """Return some texts by each of `count` authors of another corpus."""
        chosen = self.sample(list(group_by_author(texts).values()), count)
        return [replace(text, author=f"other {text.author}") for texts in chosen for text in self.sample(texts, 4)]

    def _split(self, author: str) -> tuple[list[Document], list[Document]]:
        """Return an author's texts to learn from, and those to ask about: a third of the works, or another language."""
        if self.translated:
            return self.texts[author], self.translated[author]
        works = self.sample(_works(self.texts[author]), len(self.texts[author]))
        held_out = max(1, len(works) // 3)
        if author in self.eligible and sum(map(len, works[held_out:])) < self.min_known:
            works.sort(key=len)
            held_out = 1
        return list(chain(*works[held_out:])), list(chain(*works[:held_out]))

    def _most_known_texts(self, author: str) -> int:
        held_out = 0 if self.translated else min(map(len, _works(self.texts[author])))
        return len(self.texts[author]) - held_out

    def _unknown(self, texts_by_author: list[list[Document]], count: int) -> list[Document]:
        """Return `count` unknown texts, and a quarter as many in each other form, evenly from the authors."""
        share = -(-count // len(texts_by_author))
        texts = [text for author_texts in texts_by_author for text in self.sample(author_texts, share)]
        texts = self.sample(texts, count)
        excerpts = [excerpt(text, self.random.choice(_EXCERPT_CHARS)) for text in texts[::4]]
        several = [author_texts for author_texts in texts_by_author if len(author_texts) > 1]
        joined = [join_texts(self.sample(author_texts, 4)) for author_texts in self.sample(several, count // 4)]
        forms = {"text": texts, "excerpt": excerpts, "joined": joined}
        return [_in_form(text, form) for form, in_form in forms.items() for text in in_form]


def attribution_trials(sampler: Sampler) -> Iterator[Trial]:
    """Yield trials with several candidates: as the corpus is, with a background, and with little known text."""
    for candidates, draws in _DRAWS.items():
        if sampler.allows(candidates):
            yield from (sampler.draw("alone", candidates) for _ in range(draws))
    for candidates in (2, 2, 2, 2, 3, 5):
        if sampler.allows(candidates, _BACKGROUND_AUTHORS):
            yield sampler.draw("15 background authors", candidates, _BACKGROUND_AUTHORS)
    for candidates, known_texts in ((2, 1), (2, 2), (3, 1), (3, 2), (5, 1), (10, 2)):
        if sampler.allows(candidates):
            yield sampler.draw("little known", candidates, known_texts=known_texts)
    for candidates in CANDIDATE_COUNTS:
        if sampler.allows(candidates):
            trial = sampler.draw("one known work", candidates)
            yield trial._replace(known=_first_works(trial.known))
    for candidates in (2, 2, 3, 5):
        if sampler.allows(candidates):
            trial = sampler.draw("unequal known", candidates)
            first, *others = group_by_author(trial.known).values()
            shortened = [texts[: sampler.random.choice((1, 2, 3))] for texts in others]
            yield trial._replace(known=list(chain(first, *shortened)))


def verification_trials(sampler: Sampler, other_kinds: Sequence[Sequence[Document]], rounds: int) -> Iterator[Trial]:
    """Yield trials with each sort of background. `other_kinds` has a corpus of each other kind in the same language."""
    candidates = min(_CANDIDATES_TO_VERIFY, len(sampler.eligible), len(sampler.authors) // 3)
    available = len(sampler.authors) - candidates - 1
    if not candidates or available < 2:
        return

    def draw(scenario: str, like_authors: int, others: Sequence[Document] = (), has_authors: bool = True) -> Trial:
        trial = sampler.draw(scenario, candidates, min(like_authors, available), strangers=_CANDIDATES_TO_VERIFY)
        known = []
        for texts in group_by_author(trial.known).values():
            known += texts[: sampler.random.choice((1, 2, 4, 8))]
        background = [text if has_authors else replace(text, author=None) for text in (*trial.background, *others)]
        return Trial(scenario, known, trial.unknown, background, is_verification=True)

    def unlike() -> list[Document]:
        return sampler.people(sampler.random.choice(other_kinds), sampler.random.choice((5, 15, 30)))

    def mixture() -> list[Document]:
        return [text for texts in sampler.sample(other_kinds, 3) for text in sampler.people(texts, 10)]

    for _ in range(rounds):
        yield from (draw("like", authors) for authors in (15, 30, 100))
        yield draw("like, few people", sampler.random.choice((2, 3, 5, 8)))
        yield draw("like, no authors", sampler.random.choice((8, 15, 30)), has_authors=False)
        yield draw("one or two people, no authors", sampler.random.choice((1, 2)), has_authors=False)
        if other_kinds:
            yield from (draw("unlike", 0, unlike()) for _ in range(2))
            yield draw("mixed", 0, mixture())
            yield draw("unlike, no authors", 0, sampler.random.choice((unlike, mixture))(), has_authors=False)
            yield draw("mixed with like", 10, mixture())


def within_language_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield the trials of a corpus in `authors`."""
    sampler = Sampler(corpus, load(arguments.data, corpus))
    yield from attribution_trials(sampler)
    yield from _trials_with_other_kinds(arguments, corpus, sampler)


def further_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield more trials of a corpus in `authors`: those whose results vary most by draw, and those on one subject."""
    sampler = Sampler(f"{corpus} again", load(arguments.data, corpus))
    yield from _trials_with_other_kinds(arguments, corpus, sampler)
    for candidates in (3, 3, 5, 5):
        if sampler.allows(candidates, _BACKGROUND_AUTHORS):
            yield sampler.draw("15 background authors", candidates, _BACKGROUND_AUTHORS)
    for candidates in filter(sampler.allows, CANDIDATE_COUNTS * 2):
        yield sampler.draw_on_shared_subject(candidates)


def _trials_with_other_kinds(arguments: Namespace, corpus: str, sampler: Sampler) -> Iterator[Trial]:
    """Yield trials of verification, and trials whose candidates are of two kinds."""
    other_kinds = _other_kinds(arguments.data, corpus, corpora_in(arguments.data, "authors"))
    others = [load(arguments.data, name) for name in other_kinds]
    yield from verification_trials(sampler, others, rounds=1)
    # A stranger is more like some of these candidates than others, merely by writing the same kind of text.
    for scenario, counts in _TWO_KINDS_DRAWS.items():
        for of_this_kind, of_another_kind in counts:
            if others and sampler.allows(of_this_kind):
                trial = sampler.draw(scenario, of_this_kind)
                known = trial.known + sampler.people(sampler.random.choice(others), of_another_kind)
                yield trial._replace(known=_first_works(known) if scenario.endswith("one known work") else known)


def outside_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield trials with much known text, within each language of a bilingual corpus, or on C10's training half."""
    if corpus == "benchmarks/c10":
        texts = assign_languages(read_corpus(str(arguments.data / corpus / "C10train")), "en")
    else:
        texts = load(arguments.data, corpus)
    for language, in_language in group_by_language(texts).items():
        sampler = Sampler(f"{corpus} {language}", in_language)
        for candidates in filter(sampler.allows, CANDIDATE_COUNTS):
            for _ in range(_DRAWS[candidates]):
                yield sampler.draw(OTHER_CORPORA, candidates, known_texts=2 * _MAX_KNOWN_TEXTS)


def parsed_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield the verification trials of one of `PARSED_CORPORA`."""
    other_kinds = _other_kinds(arguments.data, corpus, PARSED_CORPORA)
    others = [load(arguments.data, name, arguments.cache) for name in other_kinds]
    yield from verification_trials(Sampler(corpus, load(arguments.data, corpus, arguments.cache)), others, rounds=2)


def across_language_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield the trials of a bilingual corpus, in both directions."""
    samplers = _across_language_samplers(arguments, corpus, seed=corpus)
    pair = "-".join(sorted(samplers, key=lambda code: code != "en"))
    others = [
        load_encoded(arguments.data, name, arguments.cache)
        for name in corpora_in(arguments.data, "books", "parliaments")
        if kind_of(name) != kind_of(corpus) and name.endswith(pair)
    ]
    for sampler in samplers.values():
        for candidates in CANDIDATE_COUNTS * 2:
            if sampler.allows(candidates):
                yield from (sampler.draw("alone", candidates) for _ in range(2))
            background = min(_BACKGROUND_AUTHORS, len(sampler.authors) - candidates - 3)
            if background > 2 and sampler.allows(candidates, background):
                yield sampler.draw("with a background", candidates, background)
        yield from verification_trials(sampler, others, rounds=1)


def across_subject_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield trials of a bilingual corpus whose strangers write on a candidate's subject."""
    for sampler in _across_language_samplers(arguments, corpus, seed=f"{corpus} again").values():
        for candidates in filter(sampler.allows, CANDIDATE_COUNTS * 2):
            yield from sampler.draw_across_on_shared_subject(candidates)


def _across_language_samplers(arguments: Namespace, corpus: str, seed: str) -> dict[str, Sampler]:
    """Return a sampler for each direction between a corpus's two main languages, by the known texts' language."""
    by_language = group_by_language(load_encoded(arguments.data, corpus, arguments.cache))
    languages = sorted(by_language, key=lambda language: -len(by_language[language]))[:2]
    return {
        known: Sampler(seed + known, by_language[known], by_language[unknown])
        for known, unknown in (languages, reversed(languages))
    }


def book_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield trials whose unknown texts are whole novels, or all the passages of one in a corpus of `books`."""
    if corpus.startswith("books/"):
        by_language = group_by_language(load(arguments.data, corpus)).values()
    else:
        by_language = {"en": assign_languages(read_corpus(str(arguments.data / corpus)), "en")}.values()
    for texts in by_language:
        books = [join_texts(work) for author_texts in group_by_author(texts).values() for work in _works(author_texts)]
        sampler = Sampler(f"{corpus} {books[0].language}", books, min_known=1)
        for candidates in filter(sampler.allows, CANDIDATE_COUNTS):
            for _ in range(_DRAWS[candidates] // 2):
                trial = sampler.draw("whole books", candidates)
                yield trial
                # Nobody has more than two books. If both are known, only strangers' books are left to ask about.
                chosen = group_by_author(trial.known)
                strangers = [text for text in trial.unknown if text.author not in chosen]
                both_books = [book for book in books if book.author in chosen]
                yield Trial("whole books, two known", both_books, strangers, [])
        for _ in range(3):
            if sampler.allows(2, 5):
                yield sampler.draw("whole books", 2, len(sampler.authors) * 2 // 3)._replace(is_verification=True)


def cross_topic_trials(arguments: Namespace, corpus: str) -> Iterator[Trial]:
    """Yield trials whose known and unknown texts differ in subject: in their subreddit, or in their fandom."""
    samplers = []
    if corpus.startswith("reddit"):
        path = arguments.data / f"{corpus}.jsonl"
        by_subreddit = defaultdict(list)
        for line, text in zip(path.read_bytes().splitlines(), load(arguments.data, corpus), strict=True):
            by_subreddit[json.loads(line)["subreddit"]].append(text)
        first, second = by_subreddit.values()
        samplers += [Sampler(corpus, first, second), Sampler(corpus, second, first)]
    else:
        # Three of the problems, in three languages, are enough to stand for this kind of text.
        for folder in attribution_problem_folders(str(arguments.data / corpus))[::4]:
            known, unknown, _ = read_attribution_problem(folder)
            language = most_common_language(assign_languages(known))
            samplers.append(Sampler(corpus, assign_languages(known, language), assign_languages(unknown, language)))
    for sampler in samplers:
        yield from list(attribution_trials(sampler))[::2]
        yield from verification_trials(sampler, [], rounds=1)


def _other_kinds(data: Path, corpus: str, names: Sequence[str]) -> list[str]:
    """Return the first corpus of each other kind in the same language."""
    in_language = [name for name in names if name[-2:] == corpus[-2:] and kind_of(name) != kind_of(corpus)]
    return list({kind_of(name): name for name in reversed(in_language)}.values())


def _works(texts: Sequence[Document]) -> list[list[Document]]:
    works = defaultdict(list)
    for text in texts:
        works[work_of(text)].append(text)
    return list(works.values())


def _first_works(texts: Sequence[Document]) -> list[Document]:
    return [text for author_texts in group_by_author(texts).values() for text in _works(author_texts)[0]]


def _in_form(text: Document, form: str) -> Document:
    return text.once(("form", form), lambda: replace(text, group=form))
