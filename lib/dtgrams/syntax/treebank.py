"""Read a Universal Dependencies treebank, and write it as the files that Stanza's trainers read."""

import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dtgrams.corpus.files.conllu import (
    MAX_FILE_CHARS,
    NO_SPACE_AFTER,
    ConlluLine,
    ConlluSentence,
    read_conllu,
    read_sentence_lines,
    written_tokens,
)
from dtgrams.corpus.files.opening import read_text
from dtgrams.errors import InputError

_MAX_PARAGRAPH_SENTENCES = 7


@dataclass(frozen=True)
class Treebank:
    """The sentences of a CoNLL-U file, reduced to the columns that dtgrams' small parser models are trained on.

    Empty nodes are dropped, the XPOS, FEATS and DEPS columns are emptied, and MISC keeps only `SpaceAfter=No`.
    """

    sentences: list[ConlluSentence]

    @classmethod
    def read(cls, path: str) -> "Treebank":
        """Read a CoNLL-U file, which may be compressed. Raise `InputError` if it is malformed or has no sentences."""
        text = read_text(path, MAX_FILE_CHARS)
        # `read_conllu` checks the columns and the trees, but skips multiword tokens.
        if not read_conllu(text, path).words:
            raise InputError(f"{path}: the file has no sentences")
        return cls([[_reduced(line) for line in sentence] for sentence in read_sentence_lines(text, path)])

    @property
    def word_count(self) -> int:
        return sum(line.is_word for sentence in self.sentences for line in sentence)

    def expansions(self) -> Counter[tuple[str, tuple[str, ...]]]:
        """Count each multiword token with its words, under keys such as `("im", ("in", "dem"))`."""
        tokens = (token for sentence in self.sentences for token in written_tokens(sentence))
        return Counter((token.line.form, token.expansion) for token in tokens if token.expansion)

    def write(self, stem: Path) -> None:
        """Write the five files that Stanza's trainers read, each named `stem` with one of these suffixes.

        - `.conllu` has the trees.
        - `.mwt.conllu` has the tokens with multiword tokens not yet expanded, for the model that expands them.
        - `.txt` has the raw text, for the tokenizer.
        - `.labels` has a digit for each character of the raw text, which the tokenizer learns to predict.
        - `.json` has the multiword tokens with their words and counts, for the tokenizer.
        """
        paragraphs = [_label_paragraph(sentences) for sentences in self._random_paragraphs()]
        contents = {
            ".conllu": _format_conllu(self.sentences),
            ".mwt.conllu": _format_conllu(_unexpanded(sentence) for sentence in self.sentences),
            ".txt": "".join(f"{text}\n\n" for text, _ in paragraphs),
            ".labels": "".join(f"{labels}\n\n" for _, labels in paragraphs),
            ".json": json.dumps(list(self.expansions().items())),
        }
        for suffix, content in contents.items():
            Path(f"{stem}{suffix}").write_text(content, encoding="utf-8")

    def _random_paragraphs(self) -> Iterator[list[ConlluSentence]]:
        """Group consecutive sentences into paragraphs of random length, the same ones on every call."""
        generator = random.Random(0)
        start = 0
        while start < len(self.sentences):
            end = start + generator.randint(1, _MAX_PARAGRAPH_SENTENCES)
            yield self.sentences[start:end]
            start = end


def _reduced(line: ConlluLine) -> ConlluLine:
    return line._replace(xpos="_", feats="_", deps="_", misc="_" if line.has_space_after else NO_SPACE_AFTER)


def _unexpanded(sentence: ConlluSentence) -> ConlluSentence:
    """Return a line for each token, with multiword tokens marked. As a dummy tree, each token heads the next."""
    return [
        ConlluLine(str(number), token.line.form, head=str(number - 1), misc="MWT=Yes" if token.expansion else "_")
        for number, token in enumerate(written_tokens(sentence), start=1)
    ]


def _label_paragraph(sentences: list[ConlluSentence]) -> tuple[str, str]:
    """Return a paragraph's raw text, and the tokenizer's label for each character: 0, unless it ends a token."""
    text = ""
    labels = ""
    for sentence in sentences:
        tokens = list(written_tokens(sentence))
        for number, token in enumerate(tokens, start=1):
            ends_sentence = number == len(tokens)
            text += token.line.form
            labels += "0" * (len(token.line.form) - 1) + _end_label(bool(token.expansion), ends_sentence)
            if token.line.has_space_after or ends_sentence:
                text += " "
                labels += "0"
    # Drop the space after the last sentence.
    return text[:-1], labels[:-1]


def _end_label(is_multiword: bool, ends_sentence: bool) -> str:
    """Return Stanza's label for the last character of a token."""
    if is_multiword:
        return "4" if ends_sentence else "3"
    return "2" if ends_sentence else "1"


def _format_conllu(sentences: Iterable[ConlluSentence]) -> str:
    text_lines = []
    for sentence in sentences:
        text_lines += ["\t".join(line) + "\n" for line in sentence]
        text_lines.append("\n")
    return "".join(text_lines)
