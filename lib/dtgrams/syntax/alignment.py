"""Find the characters of a text that each word of its parse stands for.

A parse stores no offsets, and its words are not always spelt as in the text: the parser splits French `du` into
`de le`. A report that quotes the text must show `du`.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice

from dtgrams.corpus.text.words import WORD_OR_MARK
from dtgrams.trees import Parse

# The start and end of a run of characters, as in `text[start:end]`.
Span = tuple[int, int]
# A sentence may have more tokens in the text than in the parse, so the diff reads this many more from the text.
_EXTRA_TOKENS = 3


def word_spans(text: str, parse: Parse) -> list[Span]:
    """Return the span in `text` of each word of its parse. Words that come from one written token may share a span."""
    spans: list[Span] = []
    cursor = 0
    for start, end in parse.sentence_spans():
        words = parse.words[start:end]
        sentence_spans = _exact_spans(text, cursor, words)
        if sentence_spans is None:
            sentence_spans = _approximate_spans(text, cursor, words)
        spans += sentence_spans
        if spans:
            _, cursor = spans[-1]
    return spans


def _exact_spans(text: str, cursor: int, words: Sequence[str]) -> list[Span] | None:
    """Return the words' spans if the text from `cursor` on spells exactly these words, and otherwise None."""
    spans = []
    for word in words:
        while text[cursor : cursor + 1].isspace():
            cursor += 1
        if not text.startswith(word, cursor):
            return None
        spans.append((cursor, cursor + len(word)))
        cursor += len(word)
    return spans


def _approximate_spans(text: str, cursor: int, words: Sequence[str]) -> list[Span]:
    """Return the spans of one sentence's words, from a diff of the words with the text from `cursor` on.

    The words and the text are first split by the same pattern into tokens, each a word or a punctuation mark. Words
    that the text spells differently get the part of the text that lies between their matching neighbours.
    """
    parsed_tokens = []
    word_of_token = []
    for word_index, word in enumerate(words):
        for token in WORD_OR_MARK.findall(word):
            parsed_tokens.append(token)
            word_of_token.append(word_index)
    text_matches = (match for match in WORD_OR_MARK.finditer(text, cursor) if match[0] != "\n")
    written = list(islice(text_matches, len(parsed_tokens) + _EXTRA_TOKENS))
    written_tokens = [match[0] for match in written]

    span_of_word: dict[int, Span] = {}
    diff = SequenceMatcher(None, parsed_tokens, written_tokens, autojunk=False).get_opcodes()
    for _, parsed_start, parsed_end, written_start, written_end in diff:
        if parsed_end == len(parsed_tokens):
            # At the end of the sentence, the written tokens may run on into the next sentence. Keep only as many
            # characters of them as the parsed tokens have.
            parsed_chars = sum(len(token) for token in parsed_tokens[parsed_start:parsed_end])
            written_end = written_start + _count_tokens_nearest(written_tokens[written_start:written_end], parsed_chars)
        counterparts = written[written_start:written_end]
        if not counterparts:
            continue
        is_one_to_one = len(counterparts) == parsed_end - parsed_start
        for offset, word_index in enumerate(word_of_token[parsed_start:parsed_end]):
            if is_one_to_one:
                start, end = counterparts[offset].span()
            else:
                start = counterparts[0].start()
                end = counterparts[-1].end()
            if word_index in span_of_word:
                # A word of several tokens starts where its first token does.
                start, _ = span_of_word[word_index]
            span_of_word[word_index] = (start, end)

    # A word with no counterpart in the text shares the span of the word before it.
    spans = []
    span = (cursor, cursor)
    for word_index in range(len(words)):
        span = span_of_word.get(word_index, span)
        spans.append(span)
    return spans


def _count_tokens_nearest(tokens: Sequence[str], chars: int) -> int:
    """Return how many tokens to take from the start for their total length to be nearest to `chars`."""
    total_lengths = accumulate((len(token) for token in tokens), initial=0)
    differences = [abs(total - chars) for total in total_lengths]
    return differences.index(min(differences))
