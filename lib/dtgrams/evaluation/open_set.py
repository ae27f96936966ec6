"""Open-set validation: how often `attribute` names a candidate for a stranger's text, and for the candidates' own.

A draw takes some of a corpus's authors as the candidates, and the others as strangers. The candidates are learnt from
the known texts of one fold of a cross-validation. The questions are their held-out texts and the strangers' texts.
"""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from dtgrams.corpus.parallel import map_on_spare_cores
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.encoder.documents import has_states_of
from dtgrams.encoder.models import find_encoder
from dtgrams.errors import InputError
from dtgrams.evaluation.folds import Split
from dtgrams.evaluation.predictions import WHOLE_TEXT
from dtgrams.evaluation.sampling import Samples
from dtgrams.evaluation.significance import unit_interval
from dtgrams.features.segments import join_texts, middle_words, word_count
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.selection import Background, ParseFunction
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.options import AttributionOptions
from dtgrams.progress import log, progress

# An author's name, or the index of a text.
T = TypeVar("T", str, int)

# The three shares that are measured. Each is a column of `rates_table`, with its interval in `..._low` and `..._high`.
RATES = ("strangers_named", "named_rightly", "named_wrongly")

_CANDIDATE_COUNTS = (2, 3, 5, 10)
# The largest draws leave out one author in this many as a stranger, and at least one.
_AUTHORS_PER_STRANGER = 5
_MAX_CANDIDATES = 50
# These four bound the work for each number of candidates. There are fewer draws if each has much text to learn from.
_MAX_DRAWS = 20
_MIN_DRAWS = 5
_KNOWN_CHARS_IN_ALL_DRAWS = 2_000_000
_QUESTIONS_PER_SIDE = 200
_EXCERPT_LENGTHS = (100, 500, 2_000, 10_000)
# A length is tested only if the median question is at least this many times as long, as in the closed-set curves.
_MIN_LENGTH_RATIO = 1.2


class Draw(NamedTuple):
    """One choice of candidates in one fold. `known` and `questions` hold indices of texts, as in `Samples.origins`."""

    fold: int
    candidates: tuple[str, ...]
    known: list[int]
    questions: list[int]


class OpenAnswer(NamedTuple):
    """A row of the table of answers: what `attribute` says about one text, or an excerpt of it, in one draw.

    Attributes:
        candidates: The number of candidates.
        author: The true author.
        words: The number of words that were asked about.
        named: The candidate who was named, or None.
        probability: The probability of the `closest` candidate.
    """

    method: str
    candidates: int
    draw: int
    id: str
    author: str
    is_stranger: bool
    words: int
    whole: bool
    named: str | None
    closest: str | None
    probability: float | None


def draw_candidates(samples: Samples, splits: Sequence[Split], seed: int) -> list[Draw]:
    """Return the draws for each number of candidates that the corpus allows. Raise if there can be no stranger."""
    author_count = len({sample.author for sample in samples.documents})
    if author_count < 3:
        raise InputError(
            "--open needs texts by three authors or more, two as candidates and one as a stranger, "
            f"but there are {author_count}"
        )
    learnable_count = max(len({samples.documents[index].author for index in split.known}) for split in splits)
    most = min(_MAX_CANDIDATES, learnable_count, author_count - max(1, author_count // _AUTHORS_PER_STRANGER))
    counts = [count for count in _CANDIDATE_COUNTS if count < most] + [most]
    draws = [draw for count in counts for draw in _draws_of_size(samples, splits, count, seed)]
    if not draws:
        raise InputError("--open found no stranger to ask about: it needs a third author in the tested language")
    return draws


def rejoin_samples(samples: Sequence[Document], origins: Sequence[int], ids: Sequence[str]) -> list[Document]:
    """Join each text's samples into one document again, since `attribute` is given texts and not samples.

    The samples keep any trees, so nothing has to be parsed again. `ids` has the id of each text.
    """
    samples_by_text = defaultdict(list)
    for sample, origin in zip(samples, origins, strict=True):
        samples_by_text[origin].append(sample)
    return [replace(join_texts(samples_by_text[origin]), id=text_id) for origin, text_id in enumerate(ids)]


def answer_draws(
    methods: Mapping[str, AttributionOptions],
    texts: Sequence[Document],
    draws: Sequence[Draw],
    background: Background,
    rule: DecisionRule,
    parse: ParseFunction,
) -> pd.DataFrame:
    """Attribute every draw's questions as `attribute` does, and return a table of `OpenAnswer`s, ordered by method."""
    median_words = np.median([word_count(texts[index]) for draw in draws for index in draw.questions])
    lengths = [length for length in _EXCERPT_LENGTHS if _MIN_LENGTH_RATIO * length <= median_words]
    answerer = _DrawAnswerer(methods, texts, background, rule, parse, lengths)
    results = map_on_spare_cores(answerer.answer, list(enumerate(draws, start=1)))
    rows = []
    warnings_given = set()
    for draw_rows, warnings in progress(results, "open set", "draw", len(draws)):
        rows += draw_rows
        for warning in warnings:
            if warning not in warnings_given:
                warnings_given.add(warning)
                log.warning(warning)
    names = list(methods)
    rows.sort(key=lambda row: names.index(row.method))
    return pd.DataFrame(rows, columns=list(OpenAnswer._fields))


@dataclass(frozen=True)
class _DrawAnswerer:
    """The arguments of `answer_draws`, and the lengths of the excerpts that are asked about."""

    methods: Mapping[str, AttributionOptions]
    texts: Sequence[Document]
    background: Background
    rule: DecisionRule
    parse: ParseFunction
    lengths: Sequence[int]

    def answer(self, numbered_draw: tuple[int, Draw]) -> tuple[list[OpenAnswer], list[str]]:
        """Return every method's answers in one draw, and the warnings. This may run in another process."""
        number, draw = numbered_draw
        with _collecting_warnings() as warnings:
            rows = [row for method in self.methods for row in self._answers_of(method, number, draw)]
        return rows, warnings

    def _answers_of(self, method: str, number: int, draw: Draw) -> Iterator[OpenAnswer]:
        known = [self.texts[index] for index in draw.known]
        cases = []
        for index in draw.questions:
            text = self.texts[index]
            # A document caches its counts, so each question is made once for all draws.
            questions = text.once(("questions", *self.lengths), partial(_whole_and_excerpts, text, self.lengths))
            cases += [(text, length, question) for length, question in questions]
        task = AttributionTask(known, [question for _, _, question in cases], self.background, self.methods[method])
        _check_task(task, self.background)
        for (text, length, _), answer in zip(cases, task.answers(self.parse, self.rule), strict=True):
            yield OpenAnswer(
                method=method,
                candidates=len(draw.candidates),
                draw=number,
                id=text.id,
                author=str(text.author),
                is_stranger=text.author not in draw.candidates,
                words=word_count(text) if length == WHOLE_TEXT else length,
                whole=length == WHOLE_TEXT,
                named=answer.author,
                closest=answer.closest,
                probability=answer.probability,
            )


def draws_table(draws: Sequence[Draw]) -> pd.DataFrame:
    """Return a row for each candidate of each draw, so that a reader can repeat a draw with `attribute`."""
    rows = [(number, draw.fold, name) for number, draw in enumerate(draws, start=1) for name in draw.candidates]
    return pd.DataFrame(rows, columns=["draw", "fold", "candidate"])


def rates_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each method, number of candidates and length, with the three `RATES` and their 95% intervals.

    In the rows where `whole` is true, `words` is the median length of the uncut questions.
    """
    median_words = int(answers.words[answers.whole].median())
    by_length = answers.assign(words=answers.words.mask(answers.whole, median_words))
    rows = []
    for method, method_rows in by_length.groupby("method", sort=False):
        for (candidates, whole, words), cell in method_rows.groupby(["candidates", "whole", "words"]):
            strangers = cell[cell.is_stranger]
            held_out = cell[~cell.is_stranger]
            is_right = held_out.named.eq(held_out.author).fillna(False)
            row = {
                "method": method,
                "candidates": candidates,
                "words": words,
                "whole": whole,
                "draws": cell.draw.nunique(),
                "stranger_questions": len(strangers),
                "stranger_authors": strangers.author.nunique(),
                **_rate("strangers_named", strangers.named.notna(), strangers),
                "candidate_questions": len(held_out),
                "candidate_authors": held_out.author.nunique(),
                **_rate("named_rightly", is_right, held_out),
                **_rate("named_wrongly", held_out.named.notna() & ~is_right, held_out),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def parsing_once(parse: ParseFunction) -> ParseFunction:
    """Return a function that parses like `parse`, but remembers its results, since every draw needs the background."""
    done: dict[tuple, Document] = {}

    def complete(
        documents: Sequence[Document], lacking: Sequence[Document], models: str, encoder: str | None
    ) -> list[Document]:
        keys = {text: (models, encoder, text.text, text.language, text.author, text.work, text.id) for text in lacking}
        if new := [text for text in lacking if keys[text] not in done]:
            done.update(zip([keys[text] for text in new], parse(new, models, encoder), strict=True))
        return [done[keys[text]] if text in keys else text for text in documents]

    def parse_new(documents: Sequence[Document], models: str, encoder: str | None = None) -> list[Document]:
        if from_files := [text for text in documents if text.parser == CONLLU_PARSER]:
            # These need no parsing, but `parse` refuses to mix their trees with its own.
            parse(from_files, models)
        # Parsing is a step by itself, so that methods with and without an encoder share the trees.
        parsed = complete(documents, [text for text in documents if text.parse is None], models, None)
        if not encoder:
            return parsed
        files = find_encoder(encoder)
        return complete(parsed, [text for text in parsed if not has_states_of(files, text)], models, encoder)

    return parse_new


def _draws_of_size(samples: Samples, splits: Sequence[Split], count: int, seed: int) -> list[Draw]:
    """Return distinct draws of `count` candidates. The splits, the authors and their texts all take turns."""
    author_of = {origin: str(sample.author) for sample, origin in zip(samples.documents, samples.origins, strict=True)}
    group_of = dict(zip(samples.origins, samples.groups, strict=True))
    pools = [_pools_of(split, samples) for split in splits]
    pools = [pool for pool in pools if len({author_of[index] for index in pool.known}) >= count]
    chars_per_author = sum(len(sample.text) for sample in samples.documents) / len(set(author_of.values()))
    draw_count = int(np.clip(_KNOWN_CHARS_IN_ALL_DRAWS / (count * chars_per_author), _MIN_DRAWS, _MAX_DRAWS))
    questions_per_side = math.ceil(_QUESTIONS_PER_SIDE / draw_count)

    random = np.random.default_rng([seed, count])
    random.shuffle(pools)
    times_candidate = Counter[str]()
    times_asked = Counter[int]()
    draws: dict[tuple, Draw] = {}
    for pool in islice(cycle(pools), draw_count):
        # The first candidate is one with a held-out text, so that every draw has both kinds of question.
        first = _least_used({author_of[index] for index in pool.held_out}, times_candidate, random)[0]
        others = _least_used({author_of[index] for index in pool.known} - {first}, times_candidate, random)
        candidates = {first, *others[: count - 1]}
        times_candidate.update(candidates)

        known = [index for index in pool.known if author_of[index] in candidates]
        known_groups = {group_of[index] for index in known}
        held_out = [index for index in pool.held_out if author_of[index] in candidates]
        by_strangers = [
            index
            for index in pool.in_tested_language
            if author_of[index] not in candidates and group_of[index] not in known_groups
        ]
        key = (tuple(known), tuple(held_out))
        if not by_strangers or key in draws:
            continue
        questions = []
        for side in (held_out, by_strangers):
            questions += _alternate_authors(_least_used(side, times_asked, random), author_of)[:questions_per_side]
        times_asked.update(questions)
        draws[key] = Draw(pool.fold, tuple(sorted(candidates)), known, sorted(questions))
    return list(draws.values())


class _Pools(NamedTuple):
    """The indices of the texts that the draws from one split choose among."""

    fold: int
    known: list[int]
    held_out: list[int]
    in_tested_language: list[int]


def _pools_of(split: Split, samples: Samples) -> _Pools:
    def texts_of(sample_indices: Iterable[int]) -> list[int]:
        return sorted({samples.origins[index] for index in sample_indices})

    language = samples.documents[split.tested[0]].language
    in_language = [index for index, sample in enumerate(samples.documents) if sample.language == language]
    return _Pools(split.fold, texts_of(split.known), texts_of(split.tested), texts_of(in_language))


def _least_used(items: Iterable[T], times_used: Counter[T], random: np.random.Generator) -> list[T]:
    """Sort items by how often they were used, with ties in a random order."""
    shuffled = sorted(items)
    random.shuffle(shuffled)
    return sorted(shuffled, key=lambda item: times_used[item])


def _alternate_authors(indices: Sequence[int], author_of: Mapping[int, str]) -> list[int]:
    """Put each author's first text before anyone's second, and so on, so that no prolific author fills a draw."""
    by_author = defaultdict(list)
    for index in indices:
        by_author[author_of[index]].append(index)
    return [index for turn in zip_longest(*by_author.values()) for index in turn if index is not None]


def _whole_and_excerpts(text: Document, lengths: Sequence[int]) -> list[tuple[int, Document]]:
    """Return a text as an unknown one, whole and at each length that it is long enough for."""
    # Unknown texts of one `group` would get one answer together.
    unknown = replace(text, author=None, group=None)
    excerpts = [(length, middle_words(unknown, length)) for length in lengths if length <= word_count(unknown)]
    return [(WHOLE_TEXT, unknown), *excerpts]


def _check_task(task: AttributionTask, background: Background) -> None:
    # A text that cannot be answered would be counted as a stranger's who was rightly not named.
    if task.refusals:
        raise next(iter(task.refusals.values()))
    if background and not any(plan.background for plan in task.plans.values()):
        log.warning(f"--open does not use --background with {task.options.method} on these texts")


def _rate(name: str, happened: pd.Series, questions: pd.DataFrame) -> dict[str, float]:
    """Return the share of the questions for which something happened, with its 95% interval.

    The texts of one author tend to fare alike, and so do the texts of one draw, since they meet the same candidates.
    The interval covers a bootstrap over each.
    """
    if questions.empty:
        return dict.fromkeys([name, f"{name}_low", f"{name}_high"], math.nan)
    outcomes = happened.to_numpy(dtype=float)

    def share(weights: np.ndarray) -> float:
        return weights @ outcomes / weights.sum()

    authors, _ = pd.factorize(questions.author)
    # This is Kish's effective sample size, since authors with more questions weigh more.
    effective_authors = len(authors) ** 2 / (np.bincount(authors) ** 2).sum()
    intervals = [unit_interval(units, share, effective_authors) for units in (authors, questions.draw.to_numpy())]
    return {name: outcomes.mean(), f"{name}_low": np.min(intervals), f"{name}_high": np.max(intervals)}


@contextmanager
def _collecting_warnings() -> Iterator[list[str]]:
    """Log only progress, since every draw would report much the same. Yield the list that gets the warnings."""
    warnings = []

    def is_progress(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return record.module == "progress"

    log.addFilter(is_progress)
    try:
        yield warnings
    finally:
        log.removeFilter(is_progress)
