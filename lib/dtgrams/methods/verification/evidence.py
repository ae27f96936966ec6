"""Measuring verification problems, each of which is attribution with one candidate.

Every method gets the evidence of `calibration/comparison.py`, which also shows whether the references suit the problem.
The methods `impostors`, `lambdag` and `isg` add a score or a view of their own, and their calibrations use only that.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.parallel import map_on_spare_cores
from dtgrams.document import Document
from dtgrams.features.segments import text_hash
from dtgrams.hashing import seed_of
from dtgrams.methods.background.adapted_space import build_adapted_space, encoder_use
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import Background, background_sample, group_by_language
from dtgrams.methods.background.statistics import parser_of
from dtgrams.methods.background.style_space import Space
from dtgrams.methods.calibration.background import BackgroundPeople, person_of
from dtgrams.methods.calibration.comparison import Comparison, Evidence, MakeViews
from dtgrams.methods.calibration.model import across_calibration_name
from dtgrams.methods.calibration.references import make_references
from dtgrams.methods.calibration.views import NgramViews, StyleViews
from dtgrams.methods.reasons import Reason
from dtgrams.methods.verification.impostors import Impostors
from dtgrams.methods.verification.lambdag import LambdaG, token_reasons
from dtgrams.methods.verification.references import ReferencePool
from dtgrams.progress import progress

_PROBLEMS_PER_BATCH = 200


class Measurement(NamedTuple):
    """What was measured for one problem.

    Attributes:
        calibration_name: The name of the built-in calibration that applies.
        evidence: Each value, as an array without dimensions.
        reasons: A function that returns the patterns in the questioned text that moved its main score most.
    """

    calibration_name: str
    evidence: Evidence
    reasons: Callable[[], Iterable[Reason]]


class _Group(NamedTuple):
    """Problems that differ only in their questioned texts, and the people who must not be their references."""

    problems: Sequence[Problem]
    excluded: frozenset[str]


class Measurer:
    """Measures problems against a pool of references. Each problem's known texts must be in one language.

    Args:
        method: The verification method's name.
        pool: The references.
        background: The texts that show what is usual in each language, for problems across languages.
        statistics: Ready-made statistics, for when the background has too few texts in some language.
        make_views: Makes the views within one language.
        encoder: Whether to add an encoder's view of the function words across languages.
        with_subject: Whether also to add its view of the content words.
    """

    def __init__(
        self,
        method: str,
        pool: ReferencePool,
        background: Sequence[Document],
        statistics: BackgroundStatistics | None = None,
        make_views: MakeViews = NgramViews,
        encoder: bool = False,
        with_subject: bool = False,
    ) -> None:
        self.method = method
        self.pool = pool
        background_contents = {text.text for text in background}
        self.background = [text for text in pool.texts if text.text in background_contents]
        self.statistics = statistics
        self.make_views = make_views
        self.encoder = encoder
        self.with_subject = with_subject
        self._people: dict[Hashable, BackgroundPeople] = {}
        self._impostors: dict[str, Impostors] = {}
        self._latest_space: dict[Hashable, Space] = {}

    def calibration_name(self, problem: Problem) -> str:
        if len(problem.languages) > 1:
            return across_calibration_name(self.encoder, self.with_subject)
        return "within" if self.method == "combined" else self.method

    def measure(self, problems: Sequence[Problem], left_out: frozenset[str] = frozenset()) -> list[Measurement]:
        """Measure each problem without its own authors among the references, or the people who are `left_out`."""
        indices_by_setting = defaultdict(list)
        for index, problem in enumerate(problems):
            excluded = self.pool.people_in(problem) | left_out
            known = tuple(map(text_hash, problem.known))
            indices_by_setting[known, problem.unknown.language, problem.unknown.parser, excluded].append(index)

        groups = [
            _Group([problems[index] for index in indices], excluded)
            for (*_, excluded), indices in indices_by_setting.items()
        ]

        def measure_all() -> Iterator[Measurement]:
            for results, group in zip(map_on_spare_cores(self._measure, groups), groups, strict=True):
                for problem, (evidence, token_log_ratios) in zip(group.problems, results, strict=True):
                    reasons = partial(self._reasons, problem, group.excluded, token_log_ratios)
                    yield Measurement(self.calibration_name(problem), evidence, reasons)

        order = chain.from_iterable(indices_by_setting.values())
        by_index = dict(zip(order, progress(measure_all(), "verify", "problem", len(problems)), strict=True))
        return [by_index[index] for index in range(len(problems))]

    def _measure(self, group: _Group) -> list[tuple[Evidence, np.ndarray | None]]:
        """Return each problem's evidence and, for LambdaG, its tokens' log ratios. This may run in another process."""
        problems, excluded = group
        first = problems[0]
        self.pool.check_enough(first)
        name = self.calibration_name(first)
        comparison = self._comparison(first, excluded)
        lambda_g = None
        if name == "lambdag":
            lambda_g = LambdaG(first.known, self.pool.in_language(first.languages[0], excluded))

        results = []
        for start in range(0, len(problems), _PROBLEMS_PER_BATCH):
            batch = problems[start : start + _PROBLEMS_PER_BATCH]
            batch_evidence = comparison.evidence([problem.unknown for problem in batch])
            for row, problem in enumerate(batch):
                evidence = {key: np.asarray(values[row, 0]) for key, values in batch_evidence.items()}
                token_log_ratios = None
                if lambda_g:
                    token_log_ratios = lambda_g.token_log_ratios(problem.unknown)
                    evidence["LambdaG: score"] = np.asarray(token_log_ratios.mean())
                elif name == "impostors":
                    evidence |= self._impostors_scores(problem, excluded)
                results.append((evidence, token_log_ratios))
        return results

    def _reasons(
        self, problem: Problem, excluded: frozenset[str], token_log_ratios: np.ndarray | None
    ) -> Iterable[Reason]:
        if token_log_ratios is not None:
            return token_reasons(problem.unknown, token_log_ratios)
        if self.calibration_name(problem) in ("impostors", "isg"):
            return []
        # Comparisons are too large to keep, so one is made again.
        return self._comparison(problem, excluded).reasons(problem.unknown, 0)

    def _comparison(self, problem: Problem, excluded: frozenset[str]) -> Comparison:
        """Return the comparison with a problem's known texts and the nearest people who are not excluded."""
        languages = tuple(problem.languages)
        if languages not in self._people:
            texts = [text for language in languages for text in self.pool.in_language(language)]
            self._people[languages] = BackgroundPeople(texts)
        references = make_references([problem.known], self._people[languages].nearest(problem.known, excluded))
        if len(languages) > 1:
            return Comparison(references, partial(StyleViews, self._style_space(problem, excluded)))
        return Comparison(references, self.make_views)

    def _impostors_scores(self, problem: Problem, excluded: frozenset[str]) -> Evidence:
        [language] = problem.languages
        references = self.pool.in_language(language)
        if language not in self._impostors:
            self._impostors[language] = Impostors(references)
        allowed = np.flatnonzero([person_of(text) not in excluded for text in references])
        # Seeding by the texts gives a problem the same answer whichever other problems come with it.
        seed = seed_of([text.text for text in problem.texts])
        wins, lead = self._impostors[language].scores(problem.known, problem.unknown, allowed, seed)
        return {"rounds won: score": np.asarray(wins), "lead over impostors: score": np.asarray(lead)}

    def _style_space(self, problem: Problem, excluded: frozenset[str]) -> Space:
        """Return the space for a problem's two languages, built on the background without the excluded people."""
        parsers = {language: parser_of(texts) for language, texts in group_by_language(problem.texts).items()}
        texts = [text for text in self.background if person_of(text) not in excluded]
        encoder = encoder_use(problem.texts, self.encoder, self.with_subject)
        key = (frozenset(parsers.items()), frozenset(map(person_of, texts)), encoder)
        if key not in self._latest_space:
            background: Background = texts
            if self.statistics is not None and not background_sample(texts, parsers):
                background = self.statistics
            # Only the latest space is kept, because every problem may need a different one.
            self._latest_space = {key: build_adapted_space(background, parsers, encoder=encoder).space}
        return self._latest_space[key]
