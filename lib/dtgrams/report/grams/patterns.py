"""The reasons for an answer as patterns that a reader can check: named, counted in each writer's texts, and quoted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Block
from dtgrams.features.segments import evenly_spaced, word_count
from dtgrams.features.vectors.ids import Vector, count_ids, look_up, sum_vectors
from dtgrams.methods.reasons import Reason, TextReasons, by_weight
from dtgrams.report.grams.examples import Example, example_of
from dtgrams.report.grams.glosses import gloss

SHOWN = 6
_CONSIDERED, _OCCURRENCES = 18, 12
_OF_CHARACTERS = ("characters", "masked text", "char")


@dataclass(frozen=True)
class Pattern:
    """One gram that weighs for an answer or, with a negative weight, against it. Rates are for 1,000 words.

    Attributes:
        language, rate: Of the text in question.
        rates: In each writer's known texts.
        usual: In each language, where the method knows it.
    """

    block: str
    gram: str
    weight: float
    language: str
    rate: float
    rates: Mapping[str, float]
    usual: Mapping[str, float]
    example: Example | None

    @property
    def gloss(self) -> str:
        return gloss(self.block, self.gram)


class PatternFinder:
    """It keeps each writer's counts, so use one for all answers."""

    def __init__(self) -> None:
        self._totals: dict[tuple[Block, tuple[Document, ...]], Vector] = {}

    def patterns(self, grounds: Sequence[TextReasons], writers: Sequence[str]) -> list[Pattern]:
        """The heaviest for the answer, then the heaviest against it. `writers` are the known texts' authors to show."""
        found = sorted((each for own in grounds for each in self._of(own, writers)), key=lambda each: -abs(each.weight))
        sides = ([each for each in found if (each.weight > 0) == side] for side in (True, False))
        return [each for side in sides for each in _distinct(side)[:SHOWN]]

    def _of(self, grounds: TextReasons, writers: Sequence[str]) -> Iterator[Pattern]:
        text, ordered = grounds.text, by_weight(grounds.reasons)
        known = {writer: tuple(each for each in grounds.known if each.author == writer) for writer in writers}
        by_block = defaultdict(list)
        for reason in ordered[:_CONSIDERED] + ordered[_CONSIDERED:][-_CONSIDERED:]:
            by_block[reason.block].append(reason)
        for block, reasons in by_block.items():
            grams = np.array([reason.gram for reason in reasons])
            rates = {writer: self._rates(block, grams, own) for writer, own in known.items()}
            # A gram that the text lacks is quoted from a writer who has it.
            shown = _first_uses(block, grams, [text, *(each for own in known.values() for each in own)])
            for place, (reason, rate) in enumerate(zip(reasons, self._rates(block, grams, (text,)), strict=True)):
                if reason.gram in shown:
                    (name, example), own = shown[reason.gram], {writer: rates[writer][place] for writer in known}
                    usual = self._usual(reason, [(text,), *known.values()])
                    yield Pattern(block.name, name, reason.weight, str(text.language), rate, own, usual, example)

    def _rates(self, block: Block, grams: np.ndarray, texts: tuple[Document, ...]) -> list[float]:
        return (1_000 * look_up(self._total(block, texts), grams) / max(1, sum(map(word_count, texts)))).tolist()

    def _usual(self, reason: Reason, sets: list[tuple[Document, ...]]) -> dict[str, float]:
        """From shares of a block's grams to rates, by how many grams these texts have to a word."""
        rates = {}
        for language, share in (reason.usual or {}).items():
            if own := [text for texts in sets for text in texts if text.language == language]:
                grams = sum(len(reason.block.ids(text)) for text in own)
                rates[language] = 1_000 * share * grams / max(1, sum(map(word_count, own)))
        return rates

    def _total(self, block: Block, texts: tuple[Document, ...]) -> Vector:
        if len(texts) == 1:
            return _counts(block, texts[0])
        if (block, texts) not in self._totals:
            self._totals[block, texts] = sum_vectors([_counts(block, text) for text in texts])
        return self._totals[block, texts]


def _counts(block: Block, text: Document) -> Vector:
    return text.once(block, lambda: count_ids(block.ids(text)))


def _first_uses(block: Block, grams: np.ndarray, texts: list[Document]) -> dict[int, tuple[str, Example | None]]:
    """Each gram's name and an example, from the first text that has it."""
    found = {}
    for text in texts:
        present = look_up(_counts(block, text), grams) > 0
        if present.any():
            ids = block.ids(text)
            places = [np.flatnonzero(ids == gram) for gram in grams[present]]
            places = [own[evenly_spaced(len(own), _OCCURRENCES)] for own in places]
            occurrences = iter(block.occurrences(text, np.concatenate(places)))
            for gram, own in zip(grams[present].tolist(), places, strict=True):
                uses = [next(occurrences) for _ in own]
                found[gram] = uses[0].gram, example_of(text, uses)
        if not len(grams := grams[~present]):
            break
    return found


def _distinct(patterns: list[Pattern]) -> list[Pattern]:
    """A word that two blocks count is one pattern, and characters within a heavier pattern say nothing new."""
    kept: dict[tuple[str, str], Pattern] = {}
    for each in patterns:
        key, letters = (each.language, each.gloss), each.gram.strip(" *").lower()
        others = [other.gram.strip(" *").lower() for other in kept.values()]
        if key in kept:
            kept[key] = replace(kept[key], weight=kept[key].weight + each.weight * each.block.startswith("words"))
        elif each.block.split("-")[0] not in _OF_CHARACTERS or not any(letters in other for other in others):
            kept[key] = each
    return sorted(kept.values(), key=lambda each: -abs(each.weight))
