"""The tuned parser drives Stanza's networks itself. With models that it was not tested on, it first checks itself."""

import time
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from dtgrams.progress import log
from dtgrams.syntax.agreement import REQUIRED, agreement
from dtgrams.syntax.models import Models

if TYPE_CHECKING:
    from dtgrams.syntax.stanza_parser import LanguageParser

PASSAGES, PASSAGE_CHARS = 40, 600
# The result of a check on less text than this is not kept.
ENOUGH_CHARS = 5_000


def needs_check(language: str, fingerprint: str) -> bool:
    """The tests check the compact models, wherever a copy of them lies."""
    return fingerprint != Models.named("compact").fingerprint(language)


def passages_of(texts: Iterable[str]) -> list[str]:
    """The starts of paragraphs. Plain Stanza may read a long one's end differently from batch to batch."""
    paragraphs = (paragraph for text in texts for paragraph in text.split("\n\n", 5)[:5] if paragraph.strip())
    return [paragraph[:PASSAGE_CHARS] for paragraph in islice(paragraphs, PASSAGES)]


class Comparison(NamedTuple):
    """`chars_per_second` is the speed of the path that will be used."""

    agreement: float
    chars_per_second: float


def compare_paths(parser: "LanguageParser", passages: Sequence[str]) -> Comparison:
    """The share of words on which the tuned path agrees with plain Stanza; 0 if it cannot drive these models."""
    parser.load()
    chars, began = max(1, sum(map(len, passages))), time.perf_counter()
    plain = [parse for passage in passages for parse in parser.parse([passage], tuned=False)]
    plain_seconds = time.perf_counter() - began
    try:
        share = agreement(list(parser.parse(passages)), plain) if any(parse.words for parse in plain) else 1.0
    except Exception:
        log.debug("the tuned parser failed", exc_info=True)
        share = 0.0
    tuned_seconds = time.perf_counter() - began - plain_seconds
    return Comparison(share, chars / (tuned_seconds if share >= REQUIRED else plain_seconds))


def may_be_tuned(share: float, models: Models, language: str) -> bool:
    """Says so if not."""
    if share < REQUIRED:
        log.warning(
            f"with {models.of(language).label} for '{language}', the tuned parser agrees with plain Stanza on only "
            f"{share:.1%} of words, so plain Stanza parses, which is about six times slower"
        )
    return share >= REQUIRED
