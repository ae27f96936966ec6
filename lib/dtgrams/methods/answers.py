"""The answer for an unknown text: who is named, how the candidates rank, and what a reader should be wary of.

The candidates are the possible authors, and the known texts are theirs. A stranger is an author who is none of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import text_length
from dtgrams.document import Document
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.reasons import Reason, TextReasons

SHORT_TEXT_CHARS = 1_000


@dataclass(frozen=True)
class Answer:
    """Who wrote an unknown text, or a group of texts by one author.

    Attributes:
        text: The text. For a group the texts are joined, and `id` is the group's name.
        author: The closest candidate if they are likely enough to be named, and otherwise None.
        ranking: Every candidate with the probability that they wrote it, best first. It is empty if there is no answer.
        caution: Why the evidence is thin, or why there is no answer.
        method: The method's name.
        rival: The candidate whom explanations compare with the closest: the second, unless the user chose another.
        reasons: If explanations were asked for, the patterns that favour the closest candidate over the rival. There is
            an entry for each language of the text.
        ratios: Each candidate's likelihood ratio, best first: how much likelier the text is if they wrote it than if a
            stranger did.
    """

    text: Document
    author: str | None = None
    ranking: list[tuple[str, float]] = field(default_factory=list)
    caution: str = ""
    method: str = ""
    rival: str | None = None
    reasons: list[TextReasons] = field(default_factory=list, repr=False)
    ratios: dict[str, float] = field(default_factory=dict)

    @classmethod
    def not_answered(cls, text: Document, reason: object) -> "Answer":
        return cls(text, caution=f"not answered: {reason}")

    @property
    def closest(self) -> str | None:
        """The likeliest candidate, whether or not they are named."""
        return self.ranking[0][0] if self.ranking else None

    @property
    def probability(self) -> float | None:
        """The probability that the closest candidate wrote the text."""
        return self.ranking[0][1] if self.ranking else None

    @property
    def likelihood_ratio(self) -> float | None:
        """The closest candidate's likelihood ratio."""
        return self.ratios[self.ranking[0][0]] if self.ranking else None


class LanguageResult(NamedTuple):
    """What a method found for the part of an unknown text or group that is in one language.

    Attributes:
        text: That part, with its trees if the method parsed it.
        known: The known texts that the method learnt from, likewise with any trees.
        log_ratios: The natural logarithm of each candidate's likelihood ratio.
        abstention: Why that part is outside the calibration, or an empty string if it is not.
        method: The method's name.
        find_reasons: Takes two candidates' numbers, and returns what speaks for the first against the second.
    """

    text: Document
    known: Sequence[Document]
    log_ratios: np.ndarray
    abstention: str
    method: str
    find_reasons: Callable[[int, int], list[Reason]]


def combine_results(
    text: Document,
    results: Sequence[LanguageResult],
    candidates: Sequence[str],
    *,
    refusals: Sequence[Exception],
    rule: DecisionRule,
    explain: bool,
    rival: int | None,
) -> Answer:
    """Make one answer from the results for each language of a text, weighted by their lengths.

    Args:
        text: The whole text or group.
        results: One for each of its languages that could be attributed.
        candidates: The candidates' names, in the order of the ratios.
        refusals: For each of its other languages, the error that says why it could not be attributed.
        rule: When a candidate is named.
        explain: Whether to find the reasons.
        rival: The number of the candidate whom the reasons compare with the closest. By default the second.
    """
    if not results:
        return Answer.not_answered(text, refusals[0])
    lengths = [text_length(result.text.text) for result in results]
    # The parts are not independent evidence, so their log ratios are averaged and not added.
    log_ratios = np.average([result.log_ratios for result in results], axis=0, weights=lengths)
    probabilities = rule.probabilities(log_ratios)
    abstains = all(result.abstention for result in results)
    order = np.argsort(-log_ratios, kind="stable").tolist()
    best, second = order[:2]

    cautions = []
    if sum(lengths) < SHORT_TEXT_CHARS:
        cautions.append("short text")
    if abstains:
        cautions += [result.abstention for result in results]
    if probabilities[best] <= 2 * probabilities[second]:
        cautions.append("no candidate stands out")
    cautions += [f"some texts were left out: {refusal}" for refusal in refusals]

    if rival is None or rival == best:
        rival = second
    reasons = []
    if explain:
        reasons = [TextReasons(result.text, result.known, result.find_reasons(best, rival)) for result in results]
    return Answer(
        text,
        author=candidates[best] if rule.names(probabilities[best], abstains) else None,
        ranking=[(candidates[index], float(probabilities[index])) for index in order],
        caution="; ".join(dict.fromkeys(cautions)),
        method=", ".join(sorted({result.method for result in results})),
        rival=candidates[rival],
        reasons=reasons,
        ratios={candidates[index]: float(np.exp(log_ratios[index])) for index in order},
    )
