"""Split texts into sentences and tokens. This replaces Stanza's `tokenize` processor, and wraps its `mwt` processor.

Stanza's tokenizer is a network that labels each character of a paragraph: does a token or a sentence end here, and is
that token a multiword token, such as German `im` for `in dem`? The same network gets the same features here, and its
labels are read by the same rules. But Stanza computes the features in Python for every character, whereas here they are
computed once for each distinct character of a paragraph.

There is one known difference. Stanza's labels for the end of a long paragraph can depend on the other paragraphs in its
batch, and ours cannot.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import stanza
import torch
from stanza.models.tokenization import data
from stanza.models.tokenization.utils import MASK_RE
from stanza.pipeline.tokenize_processor import TOKEN_TOO_LONG_REPLACEMENT
from torch.nn.utils.rnn import pad_sequence

from dtgrams.syntax.tuned.batches import Hardware, batches_by_length

# The network's labels for a character. Every label but the first ends a token.
_INSIDE_TOKEN = 0
_TOKEN_END = 1
_SENTENCE_END = 2
_MULTIWORD_END = 3
_MULTIWORD_SENTENCE_END = 4
_SENTENCE_ENDS = (_SENTENCE_END, _MULTIWORD_SENTENCE_END)

# Stanza's default for the option `max_seqlen`. It is also the narrowest window in which Stanza reads a paragraph.
_DEFAULT_MAX_SEQLEN = 1000
_WHITESPACE_RUN = re.compile(data.WHITESPACE_RE.pattern + "+")
# Stanza's pattern for email and web addresses, `MASK_RE`, is slow. It can match only text that has one of these.
_ADDRESS_HINT = re.compile(r"@|://|www\.|\.(?:gov|org|edu|net|com|co)\.")


class Token(NamedTuple):
    """A token as it is written, and whether it stands for several syntactic words."""

    text: str
    multiword: bool


class _Window(NamedTuple):
    """A stretch of a paragraph that the network reads at once. `features` has a row for each character of `text`."""

    paragraph_index: int
    start: int
    text: str
    features: np.ndarray


def tokenize(processor: Any, texts: Sequence[str], hardware: Hardware) -> list[list[list[Token]]]:
    """Return each text's sentences as lists of tokens, by the network of Stanza's `tokenize` processor."""
    config = processor.config
    if config["use_dictionary"] or config["skip_newline"] or processor.trainer.args["shorthand"] == "la_ittb":
        # Such models need dictionary features, joined lines or a rule for one Latin treebank, which only Stanza has.
        return [_tokenize_with_stanza(processor, text) for text in texts]

    paragraphs_by_text = [_split_paragraphs(text) for text in texts]
    all_paragraphs = [paragraph for paragraphs in paragraphs_by_text for paragraph in paragraphs]
    labels_by_paragraph = iter(_label_characters(processor, all_paragraphs, hardware))
    tokenized_texts = []
    for paragraphs in paragraphs_by_text:
        sentences = []
        for paragraph in paragraphs:
            labels = next(labels_by_paragraph)
            _correct_labels(paragraph, labels)
            sentences += _cut_at_labels(processor, paragraph, labels)
        tokenized_texts.append(sentences)
    return tokenized_texts


def expand_multiword_tokens(processor: Any, tokens: set[str]) -> dict[str, list[str]]:
    """Return the words of each multiword token, such as `["in", "dem"]` for `im`.

    `processor` is Stanza's `mwt` processor, or None if the language has none. The processor sees no context, so each
    distinct token is expanded only once.
    """
    sorted_tokens = sorted(tokens)
    if processor is None or not sorted_tokens:
        return {token: [token] for token in sorted_tokens}
    one_token_sentences = [[{"id": 1, "text": token, "misc": "MWT=Yes"}] for token in sorted_tokens]
    document = processor.process(stanza.Document(one_token_sentences))
    expansions = {}
    for token, sentence in zip(sorted_tokens, document.sentences, strict=True):
        words = [word.text for word in sentence.words]
        expansions[token] = words or [token]
    return expansions


def _tokenize_with_stanza(processor: Any, text: str) -> list[list[Token]]:
    sentences = []
    for sentence in processor.process(text).sentences:
        sentences.append([Token(token.text, "MWT=Yes" in (token.misc or "")) for token in sentence.tokens])
    return sentences


def _split_paragraphs(text: str) -> list[str]:
    """Split a text at blank lines and make each run of whitespace one space, as Stanza does."""
    paragraphs = data.NEWLINE_WHITESPACE_RE.split(text)
    return [_WHITESPACE_RUN.sub(" ", paragraph.rstrip()) for paragraph in paragraphs if paragraph.strip()]


def _label_characters(processor: Any, paragraphs: list[str], hardware: Hardware) -> list[np.ndarray]:
    """Return the network's labels for each paragraph, of shape [characters].

    As in Stanza, a long paragraph is read in windows. A window's labels are kept up to the end of its last complete
    sentence, and the next window starts there. Each round of the loop reads one window of every unfinished paragraph.
    """
    width = max(_DEFAULT_MAX_SEQLEN, processor.config.get("max_seqlen", _DEFAULT_MAX_SEQLEN))
    features = [_character_features(processor, paragraph) for paragraph in paragraphs]
    labels = [np.zeros(len(paragraph), dtype=np.int64) for paragraph in paragraphs]

    def window_at(paragraph_index: int, start: int) -> _Window:
        stretch = slice(start, start + width)
        return _Window(paragraph_index, start, paragraphs[paragraph_index][stretch], features[paragraph_index][stretch])

    windows = [window_at(paragraph_index, 0) for paragraph_index in range(len(paragraphs))]
    while windows:
        next_windows = []
        for indices in batches_by_length([window.features for window in windows], hardware.max_chars):
            batch = [windows[index] for index in indices]
            for window, predicted in zip(batch, _predict_labels(processor, batch), strict=True):
                kept_count = len(window.text)
                if window.start + kept_count < len(paragraphs[window.paragraph_index]):
                    sentence_ends = np.flatnonzero(np.isin(predicted[:kept_count], _SENTENCE_ENDS))
                    if len(sentence_ends) > 0:
                        kept_count = int(sentence_ends[-1]) + 1
                    next_windows.append(window_at(window.paragraph_index, window.start + kept_count))
                labels[window.paragraph_index][window.start : window.start + kept_count] = predicted[:kept_count]
        windows = next_windows
    return labels


def _character_features(processor: Any, paragraph: str) -> np.ndarray:
    """Return the network's input for a paragraph, of shape [characters + 1, 1 + features].

    Column 0 has each character's id. The other columns are features of 0 or 1, in Stanza's order: first those of the
    character alone, such as whether it is a capital, and then those of its position. The last row is the padding that
    the network expects.
    """
    feature_names = processor.config["feat_funcs"]
    char_tests = [data.PER_CHAR_FEAT_FUNCS[name] for name in feature_names if name in data.PER_CHAR_FEAT_FUNCS]
    code_points = np.frombuffer(paragraph.encode("utf-32-le"), dtype=np.uint32)
    distinct_code_points, distinct_index_of_char = np.unique(code_points, return_inverse=True)
    distinct_rows = []
    for code_point in distinct_code_points.tolist():
        char = chr(code_point)
        distinct_rows.append([processor.vocab.unit2id(char), *(test(char) for test in char_tests)])

    char_columns = 1 + len(char_tests)
    spans_by_feature = _positional_feature_spans(paragraph, feature_names)
    features = np.zeros((len(paragraph) + 1, char_columns + len(spans_by_feature)), dtype=np.float32)
    features[:-1, :char_columns] = np.array(distinct_rows, dtype=np.float32)[distinct_index_of_char]
    for column, spans in enumerate(spans_by_feature, start=char_columns):
        for start, end in spans:
            features[start:end, column] = 1
    return features


def _positional_feature_spans(paragraph: str, feature_names: Sequence[str]) -> list[list[tuple[int, int]]]:
    """Return, for each feature that depends on a character's position, the spans of characters at which it is 1."""
    spans_by_feature = []
    if "end_of_para" in feature_names:
        spans_by_feature.append([(len(paragraph) - 1, len(paragraph))])
    if "start_of_para" in feature_names:
        spans_by_feature.append([(0, 1)])
    # These features mark the matches of patterns, such as those for dates and phone numbers.
    for name, pattern in data.STRUCTURAL_FEATURES.items():
        if name in feature_names:
            spans_by_feature.append([match.span() for match in pattern.finditer(paragraph)])
    return spans_by_feature


def _predict_labels(processor: Any, batch: list[_Window]) -> np.ndarray:
    """Return the most probable label of each character, of shape [windows, characters of the longest window]."""
    padded = pad_sequence([torch.from_numpy(window.features) for window in batch], batch_first=True)
    char_ids = padded[..., 0].long()  # [windows, characters]
    features = padded[..., 1:]  # [windows, characters, features]
    # Only a window that reaches the end of its paragraph has the row of padding.
    chars = [[*window.text, "<PAD>"][: len(window.features)] for window in batch]
    # The second element of Stanza's batch holds the true labels, which only training needs.
    scores = processor.trainer.predict((char_ids, None, features, chars))  # [windows, characters, labels]
    return scores.argmax(axis=2)


def _correct_labels(paragraph: str, labels: np.ndarray) -> None:
    """Apply Stanza's rules in place: a paragraph's end ends a sentence, and an email or web address is one token."""
    labels[-1] = _MULTIWORD_SENTENCE_END if labels[-1] >= _MULTIWORD_END else _SENTENCE_END
    if _ADDRESS_HINT.search(paragraph):
        for address in MASK_RE.finditer(paragraph):
            last_char = address.end() - 1
            labels[address.start() : last_char] = _INSIDE_TOKEN
            labels[last_char] = max(labels[last_char], _TOKEN_END)


def _cut_at_labels(processor: Any, paragraph: str, labels: np.ndarray) -> list[list[Token]]:
    """Cut a paragraph into sentences of tokens, where its characters' labels say that they end."""
    max_token_chars = processor.config.get("max_seqlen", _DEFAULT_MAX_SEQLEN)
    last_chars = np.flatnonzero(labels)
    sentences: list[list[Token]] = [[]]
    start = 0
    for end, label in zip((last_chars + 1).tolist(), labels[last_chars].tolist(), strict=True):
        text = processor.vocab.normalize_token(paragraph[start:end])
        start = end
        if not text:
            continue
        if len(text) > max_token_chars:
            text = TOKEN_TOO_LONG_REPLACEMENT
        sentences[-1].append(Token(text, label >= _MULTIWORD_END))
        if label in _SENTENCE_ENDS:
            sentences.append([])
    return [sentence for sentence in sentences if sentence]
