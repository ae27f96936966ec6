"""Texts to sentences of syntactic words."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import stanza
import torch
from stanza.models.tokenization import data
from stanza.models.tokenization.utils import MASK_RE
from stanza.pipeline.tokenize_processor import TOKEN_TOO_LONG_REPLACEMENT

from dtgrams.syntax.tuned.batches import Hardware, longest_first

# What the network says of a character.
INSIDE, TOKEN_END, SENTENCE_END, MULTIWORD_END, MULTIWORD_SENTENCE_END = range(5)
_SPACES = re.compile(data.WHITESPACE_RE.pattern + "+")
# Stanza's pattern for addresses is slow, and only text with one of these can match it.
_ADDRESS_HINT = re.compile(r"@|://|www\.|\.(?:gov|org|edu|net|com|co)\.")


class Token(NamedTuple):
    text: str
    multiword: bool


def tokenize(processor: Any, texts: Sequence[str], hardware: Hardware) -> list[list[list[Token]]]:
    """The sentences of each text."""
    config = processor.config
    if config["use_dictionary"] or config["skip_newline"] or processor.trainer.args["shorthand"] == "la_ittb":
        return [_tokenize_with_stanza(processor, text) for text in texts]
    split = [
        [_SPACES.sub(" ", part.rstrip()) for part in data.NEWLINE_WHITESPACE_RE.split(text) if part.strip()]
        for text in texts
    ]
    labels = iter(_label(processor, [paragraph for parts in split for paragraph in parts], hardware))
    return [[sentence for part in parts for sentence in _read(processor, part, next(labels))] for parts in split]


def expand(processor: Any, tokens: set[str]) -> dict[str, list[str]]:
    """The words of each multiword token: `im` is `in dem`."""
    ordered = sorted(tokens)
    if processor is None or not ordered:
        return {token: [token] for token in ordered}
    document = processor.process(stanza.Document([[{"id": 1, "text": text, "misc": "MWT=Yes"}] for text in ordered]))
    expanded = ([word.text for word in sentence.words] for sentence in document.sentences)
    return {token: words or [token] for token, words in zip(ordered, expanded, strict=True)}


def _tokenize_with_stanza(processor: Any, text: str) -> list[list[Token]]:
    sentences = processor.process(text).sentences
    return [[Token(token.text, "MWT=Yes" in (token.misc or "")) for token in each.tokens] for each in sentences]


def _label(processor: Any, paragraphs: list[str], hardware: Hardware) -> list[np.ndarray]:
    """A label for every character. A long paragraph is read in windows, each from the last sentence's end."""
    width = max(1000, processor.config.get("max_seqlen", 1000))
    encoded = [_encode(processor, paragraph) for paragraph in paragraphs]
    labels = [np.zeros(len(paragraph), dtype=np.int64) for paragraph in paragraphs]
    starts = dict.fromkeys(range(len(paragraphs)), 0)
    while starts:
        pending, starts = list(starts.items()), {}
        windows = [encoded[place][start : start + width] for place, start in pending]
        texts = [paragraphs[place][start : start + width] for place, start in pending]
        for batch in longest_first(windows, hardware.characters):
            found = _predict(processor, [windows[i] for i in batch], [texts[i] for i in batch])
            for i, row in zip(batch, found, strict=True):
                place, start = pending[i]
                done = len(texts[i])
                if start + done < len(paragraphs[place]):
                    ends = np.flatnonzero(np.isin(row[:done], (SENTENCE_END, MULTIWORD_SENTENCE_END)))
                    done = int(ends[-1]) + 1 if len(ends) else done
                    starts[place] = start + done
                labels[place][start : start + done] = row[:done]
    return labels


def _encode(processor: Any, paragraph: str) -> np.ndarray:
    """A row for each character, and the one row of padding that the network expects: the id, then the features."""
    wanted = processor.config["feat_funcs"]
    tests = [data.PER_CHAR_FEAT_FUNCS[name] for name in wanted if name in data.PER_CHAR_FEAT_FUNCS]
    codes, places = np.unique(np.frombuffer(paragraph.encode("utf-32-le"), dtype=np.uint32), return_inverse=True)
    table = [[processor.vocab.unit2id(char), *(test(char) for test in tests)] for char in map(chr, codes.tolist())]
    spans = [[(len(paragraph) - 1, len(paragraph))]] if "end_of_para" in wanted else []
    spans += [[(0, 1)]] if "start_of_para" in wanted else []
    for name, pattern in data.STRUCTURAL_FEATURES.items():
        spans += [[match.span() for match in pattern.finditer(paragraph)]] if name in wanted else []
    rows = np.zeros((len(paragraph) + 1, 1 + len(tests) + len(spans)), dtype=np.float32)
    rows[:-1, : 1 + len(tests)] = np.array(table, dtype=np.float32)[places]
    for column, marked in enumerate(spans, start=1 + len(tests)):
        for start, end in marked:
            rows[start:end, column] = 1
    return rows


def _predict(processor: Any, windows: list[np.ndarray], texts: list[str]) -> np.ndarray:
    rows = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(window) for window in windows], batch_first=True)
    raw = [[*text, "<PAD>"][: len(window)] for text, window in zip(texts, windows, strict=True)]
    return processor.trainer.predict((rows[..., 0].long(), None, rows[..., 1:], raw)).argmax(axis=2)


def _read(processor: Any, paragraph: str, labels: np.ndarray) -> list[list[Token]]:
    """Cut a paragraph where its labels say."""
    labels[-1] = MULTIWORD_SENTENCE_END if labels[-1] > SENTENCE_END else SENTENCE_END
    if _ADDRESS_HINT.search(paragraph):
        for address in MASK_RE.finditer(paragraph):
            labels[address.start() : address.end() - 1] = INSIDE
            labels[address.end() - 1] = max(labels[address.end() - 1], TOKEN_END)
    longest = processor.config.get("max_seqlen", 1000)
    sentences: list[list[Token]] = [[]]
    ends, start = np.flatnonzero(labels), 0
    for end, label in zip((ends + 1).tolist(), labels[ends].tolist(), strict=True):
        text, start = processor.vocab.normalize_token(paragraph[start:end]), end
        if text:
            shown = text if len(text) <= longest else TOKEN_TOO_LONG_REPLACEMENT
            sentences[-1].append(Token(shown, label >= MULTIWORD_END))
            if label in (SENTENCE_END, MULTIWORD_SENTENCE_END):
                sentences.append([])
    return [sentence for sentence in sentences if sentence]
