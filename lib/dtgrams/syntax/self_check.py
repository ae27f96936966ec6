"""Check the tuned parser against plain Stanza before it is trusted with new models.

The tuned parser runs Stanza's networks without Stanza's pipeline, for speed. Our tests show that the two give the same
trees with the compact models, which are bundled with dtgrams. Other models may have an architecture that the tuned
parser handles wrongly, so both parsers are first run on a few passages of the user's texts. If they disagree, plain
Stanza does the parsing.
"""

import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dtgrams.progress import log
from dtgrams.syntax.agreement import MIN_AGREEMENT, agreement
from dtgrams.syntax.models import Models
from dtgrams.trees import Parse

if TYPE_CHECKING:
    from dtgrams.syntax.stanza_parser import LanguageParser

MAX_PASSAGES = 40
MAX_PASSAGES_PER_TEXT = 5
MAX_PASSAGE_CHARS = 600
# A check on less text than this proves little, so its result is not stored for later runs.
MIN_CHARS_TO_STORE_CHECK = 5_000


class Comparison(NamedTuple):
    """The result of running the tuned parser and plain Stanza on the same passages.

    Attributes:
        agreement: The share of words with the same tag, head and relation. It is 0 if the tuned parser failed.
        chars_per_second: The speed of the tuned parser if it agreed well enough to be used, or else of plain Stanza.
    """

    agreement: float
    chars_per_second: float


def needs_check(language: str, fingerprint: str) -> bool:
    """Return whether the models with this fingerprint (a hash of their weights) differ from the compact models.

    Comparing fingerprints also recognises a copy of the compact models in another folder.
    """
    return fingerprint != Models.named("compact").fingerprint(language)


def sample_passages(texts: Iterable[str]) -> list[str]:
    """Return the beginnings of the texts' first paragraphs, for the check to parse.

    Long paragraphs are cut short, because plain Stanza may tokenise their ends differently from batch to batch.
    """
    passages = []
    for text in texts:
        first_paragraphs = text.split("\n\n", MAX_PASSAGES_PER_TEXT)[:MAX_PASSAGES_PER_TEXT]
        passages += [paragraph[:MAX_PASSAGE_CHARS] for paragraph in first_paragraphs if paragraph.strip()]
        if len(passages) >= MAX_PASSAGES:
            break
    return passages[:MAX_PASSAGES]


def compare_parsers(parser: "LanguageParser", passages: Sequence[str]) -> Comparison:
    """Parse the passages with plain Stanza and with the tuned parser, and measure their agreement and speed."""
    # Loading the models must not count as time spent parsing.
    parser.load()
    chars = max(1, sum(len(passage) for passage in passages))

    started = time.perf_counter()
    plain_parses: list[Parse] = []
    for passage in passages:
        plain_parses.extend(parser.parse([passage], tuned=False))
    plain_seconds = time.perf_counter() - started

    share = 1.0
    if any(parse.words for parse in plain_parses):
        try:
            share = agreement(list(parser.parse(passages)), plain_parses)
        except Exception:
            # An unfamiliar architecture can fail in any way, and plain Stanza can still run it.
            log.debug("the tuned parser failed", exc_info=True)
            share = 0.0
    tuned_seconds = time.perf_counter() - started - plain_seconds

    seconds = tuned_seconds if share >= MIN_AGREEMENT else plain_seconds
    return Comparison(share, chars / seconds)


def passes_check(share: float, models: Models, language: str) -> bool:
    """Return whether the tuned parser agreed on a large enough `share` of words to be used, and warn if it did not."""
    if share < MIN_AGREEMENT:
        log.warning(
            f"with {models.for_language(language).label} for '{language}', the tuned parser agrees with plain "
            f"Stanza on only {share:.1%} of words, so plain Stanza parses, which is slower"
        )
    return share >= MIN_AGREEMENT
