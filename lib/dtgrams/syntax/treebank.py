"""A treebank as the files that Stanza's trainers read."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from dtgrams.corpus.files.opening import read_text
from dtgrams.errors import InputError
from dtgrams.syntax.conllu import MAX_FILE_CHARS, read_conllu

Sentence = list[list[str]]
_LONGEST_PARAGRAPH = 7


@dataclass(frozen=True)
class Treebank:
    """Rows of CoNLL-U cells, without the columns that compact models don't learn and without empty nodes."""

    sentences: list[Sentence]

    @classmethod
    def read(cls, path: str) -> "Treebank":
        text = read_text(path, MAX_FILE_CHARS)
        if not read_conllu(text, path).words:
            raise InputError(f"{path}: the file has no sentences")
        sentences: list[Sentence] = [[]]
        for line in text.split("\n"):
            cells = line.rstrip().split("\t")
            if not line.strip():
                sentences.append([])
            elif not line.startswith("#") and "." not in cells[0]:
                spacing = "SpaceAfter=No" if "SpaceAfter=No" in cells[9] else "_"
                sentences[-1].append([*cells[:4], "_", "_", *cells[6:8], "_", spacing])
        sentences = [sentence for sentence in sentences if sentence]
        for number, sentence in enumerate(sentences, start=1):
            for place, row in enumerate(sentence):
                if "-" in row[0] and not _spans_next_words(row[0], sentence[place + 1 :]):
                    raise InputError(f"{path}, sentence {number}: the token {row[0]} does not span the words after it")
        return cls(sentences)

    @property
    def words(self) -> int:
        return sum(row[0].isdecimal() for sentence in self.sentences for row in sentence)

    def expansions(self) -> Counter[tuple[str, tuple[str, ...]]]:
        """Each multiword token with its words."""
        return Counter((row[1], words) for sentence in self.sentences for row, words in tokens_of(sentence) if words)

    def write(self, stem: Path) -> None:
        """`.mwt.conllu` has multiword tokens unexpanded; `.txt`, `.labels` and `.json` are for the tokenizer."""
        unexpanded = (
            [
                [str(place), row[1], *"____", str(place - 1), "_", "_", "MWT=Yes" if words else "_"]
                for place, (row, words) in enumerate(tokens_of(sentence), start=1)
            ]
            for sentence in self.sentences
        )
        texts, labels = zip(*self._paragraphs(), strict=True)
        files = {
            ".conllu": _conllu(iter(self.sentences)),
            ".mwt.conllu": _conllu(unexpanded),
            ".txt": "\n\n".join(texts) + "\n\n",
            ".labels": "\n\n".join(labels) + "\n\n",
            ".json": json.dumps(list(self.expansions().items())),
        }
        for suffix, content in files.items():
            Path(f"{stem}{suffix}").write_text(content, encoding="utf-8")

    def _paragraphs(self) -> Iterator[tuple[str, str]]:
        """Runs of sentences, with a digit for each character: 1 ends a token, 2 a sentence, 3 and 4 a multiword one."""
        chance, start = random.Random(0), 0
        while start < len(self.sentences):
            end, text, labels = start + chance.randint(1, _LONGEST_PARAGRAPH), "", ""
            for sentence in self.sentences[start:end]:
                tokens = list(tokens_of(sentence))
                for place, (row, words) in enumerate(tokens, start=1):
                    space = " " * (row[9] == "_" or place == len(tokens))
                    text += row[1] + space
                    labels += (
                        "0" * (len(row[1]) - 1) + str(1 + (place == len(tokens)) + 2 * bool(words)) + "0" * len(space)
                    )
            yield text[:-1], labels[:-1]
            start = end


def tokens_of(sentence: Sentence) -> Iterator[tuple[list[str], tuple[str, ...]]]:
    """Each token's row, and its words if it has several."""
    place = 0
    while place < len(sentence):
        first, _, last = sentence[place][0].partition("-")
        size = int(last) - int(first) + 1 if last else 0
        yield sentence[place], tuple(row[1] for row in sentence[place + 1 : place + 1 + size])
        place += 1 + size


def _spans_next_words(span: str, following: Sentence) -> bool:
    numbers = list(takewhile(str.isdecimal, (row[0] for row in following)))
    return any(span == f"{numbers[0]}-{last}" for last in numbers)


def _conllu(sentences: Iterator[Sentence]) -> str:
    return "".join("".join("\t".join(row) + "\n" for row in sentence) + "\n" for sentence in sentences)
