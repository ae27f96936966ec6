"""`Pattern`: one gram behind an answer, in the form that a reader is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dtgrams.report.grams.examples import Example
from dtgrams.report.grams.fragments import is_fragment
from dtgrams.report.grams.glosses import counting_rule, gloss
from dtgrams.report.grams.style_glosses import listed_words


@dataclass(frozen=True)
class Pattern:
    """One gram that weighs for an answer or against it. All rates are occurrences per 1,000 words.

    Attributes:
        block: The name of the kind of gram.
        gram: The gram's text.
        weight: The gram's contribution to the answer's score. It is negative if the gram speaks against the answer.
        language: The language of the unknown text.
        rate: The rate in the unknown text.
        writer_rates: The rate in each candidate's known texts.
        usual_rates: The rate in other people's texts, by language. It is empty unless the method knows it.
        example: A passage that shows the gram, unless the gram has no location in a text.
        found_in: For a character n-gram, some whole words that it occurs in, from the text that is quoted.
        fragments: For a word, the character n-grams that occur mostly in it, and whose weights it includes.
        unmasked_words: For a gram of the masked text, the words that are not starred out.
    """

    block: str
    gram: str
    weight: float
    language: str
    rate: float
    writer_rates: Mapping[str, float]
    usual_rates: Mapping[str, float]
    example: Example | None
    found_in: Sequence[str] = ()
    fragments: Sequence[str] = ()
    unmasked_words: Sequence[str] = ()

    @property
    def is_fragment(self) -> bool:
        """Whether the gram is a run of characters."""
        return is_fragment(self.block)

    @property
    def all_rates(self) -> list[float]:
        """The rate in the unknown text, followed by each candidate's."""
        return [self.rate, *self.writer_rates.values()]

    @property
    def gloss(self) -> str:
        """A description of the gram in English."""
        return gloss(self.block, self.gram)

    @property
    def counting_rule(self) -> str:
        """What a reader must know beyond the `gloss` to count the gram, if anything."""
        return counting_rule(self.block)

    @property
    def listed_words(self) -> list[str]:
        """For each class of words that the `gloss` names, its words in each language that rates are shown for."""
        return listed_words(self.block, self.gloss, sorted({self.language, *self.usual_rates}))
