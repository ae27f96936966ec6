"""Where a parse's words stand in the text. A parser splits French `du` into `de le`, and a quotation must not."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice

from dtgrams.corpus.text.words import WORD_OR_MARK
from dtgrams.syntax.trees import Parse

Span = tuple[int, int]
# Tokens beyond a sentence's own number that are looked at, so that a slip is made up for.
_SLACK = 3


def word_spans(text: str, parse: Parse) -> list[Span]:
    """Each word's characters. The words of one written token may share theirs."""
    spans: list[Span] = []
    for start, end in parse.spans():
        words, cursor = parse.words[start:end], spans[-1][1] if spans else 0
        found = list(_verbatim(text, cursor, words))
        spans += found if len(found) == len(words) else _matched(text, cursor, words)
    return spans


def _verbatim(text: str, cursor: int, words: Sequence[str]) -> Iterator[Span]:
    for word in words:
        while text[cursor : cursor + 1].isspace():
            cursor += 1
        if not text.startswith(word, cursor):
            return
        yield cursor, (cursor := cursor + len(word))


def _matched(text: str, cursor: int, words: Sequence[str]) -> list[Span]:
    """Words that the text spells otherwise get what lies between their neighbours."""
    ours = [(token, place) for place, word in enumerate(words) for token in WORD_OR_MARK.findall(word)]
    tokens = (token for token in WORD_OR_MARK.finditer(text, cursor) if token[0] != "\n")
    written = list(islice(tokens, len(ours) + _SLACK))
    matcher = SequenceMatcher(None, [token for token, _ in ours], [token[0] for token in written], autojunk=False)
    found: dict[int, Span] = {}
    for _, first, end, low, high in matcher.get_opcodes():
        if end == len(ours):
            # The tokens beyond these words' length belong to the next sentence.
            lengths = accumulate((len(token[0]) for token in written[low:high]), initial=0)
            wanted = sum(len(token) for token, _ in ours[first:end])
            high = low + min((abs(length - wanted), count) for count, length in enumerate(lengths))[1]
        for step, (_, place) in enumerate(ours[first:end] if high > low else ()):
            own = written[low + step : low + step + 1] if high - low == end - first else written[low:high]
            found[place] = found.get(place, own[0].span())[0], own[-1].end()
    spans = [(cursor, cursor)]
    for place in range(len(words)):
        spans.append(found.get(place, spans[-1]))
    return spans[1:]
