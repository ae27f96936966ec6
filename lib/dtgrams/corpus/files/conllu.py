"""Read and write CoNLL-U, the file format of Universal Dependencies.

A file has a line of ten tab-separated columns for each word, comment lines that start with `#`, and a blank line after
each sentence.

A token is a unit of the written text. Most tokens are one syntactic word, but a multiword token has several: German
`im` is `in dem`. In a CoNLL-U file, a multiword token has a line with an id such as `3-4`, before its words' lines.

We do not use the `conllu` package, because it would leave all of this reader's checks to us. It accepts lines with too
few or too many columns, gaps in the word numbers and heads that form no tree, and its errors name no line.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from dtgrams.errors import InputError
from dtgrams.trees import Parse, Word, is_tree

MAX_SENTENCE_WORDS = 2_000
# The limit for callers that read a CoNLL-U file from disk. It is not checked here.
MAX_FILE_CHARS = 500_000_000
NO_SPACE_AFTER = "SpaceAfter=No"
_COLUMN_COUNT = 10

# A line's number in its file, and its text.
_NumberedLine = tuple[int, str]


class ConlluLine(NamedTuple):
    """The ten columns of a word's or a multiword token's line. `_` is CoNLL-U's empty value."""

    id: str
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: str = "_"

    @property
    def is_word(self) -> bool:
        return self.id.isdecimal()

    @property
    def has_space_after(self) -> bool:
        return NO_SPACE_AFTER not in self.misc


class WrittenToken(NamedTuple):
    """A token's line, with the forms of its words if it is a multiword token. Otherwise `expansion` is empty."""

    line: ConlluLine
    expansion: tuple[str, ...]


ConlluSentence = list[ConlluLine]


def read_conllu(text: str, name: str) -> Parse:
    """Return the trees in the text of a CoNLL-U file, and raise `InputError` if the file is malformed.

    Only syntactic words are kept: the lines of multiword tokens (`3-4`) and of empty nodes (`5.1`) are skipped.
    `name` stands for the file in error messages.
    """
    return Parse.from_sentences(_read_sentence(lines, name) for lines in _lines_by_sentence(text))


def read_sentence_lines(text: str, name: str) -> list[ConlluSentence]:
    """Return each sentence's lines of words and of multiword tokens. `read_conllu` must have accepted the text."""
    sentences: list[ConlluSentence] = []
    for numbered_lines in _lines_by_sentence(text):
        lines = [ConlluLine(*line.rstrip().split("\t")) for _, line in numbered_lines if not line.startswith("#")]
        # An id with a dot is that of an empty node.
        sentence = [line for line in lines if "." not in line.id]
        for index, line in enumerate(sentence):
            if "-" in line.id and not _spans_next_words(line.id, sentence[index + 1 :]):
                raise InputError(
                    f"{name}, sentence {len(sentences) + 1}: the token {line.id} does not span the words after it"
                )
        if sentence:
            sentences.append(sentence)
    return sentences


def written_tokens(sentence: ConlluSentence) -> Iterator[WrittenToken]:
    """Yield the tokens of a sentence in text order."""
    index = 0
    while index < len(sentence):
        line = sentence[index]
        first_id, _, last_id = line.id.partition("-")
        word_count = int(last_id) - int(first_id) + 1 if last_id else 0
        word_lines = sentence[index + 1 : index + 1 + word_count]
        yield WrittenToken(line, tuple(word.form for word in word_lines))
        index += 1 + word_count


def sentence_texts(text: str) -> list[str]:
    """Return the sentences as they were typed, which a CoNLL-U file may give in `# text = ` comments."""
    return re.findall(r"^# text = (.*)$", text, re.MULTILINE)


def write_conllu(parse: Parse, document_id: str, **comments: str) -> Iterator[str]:
    """Yield the CoNLL-U lines of one document, with a `# key = value` line at the top for each of `comments`."""
    yield f"# newdoc id = {document_id}\n"
    for key, value in comments.items():
        on_one_line = " ".join(value.split())
        yield f"# {key} = {on_one_line}\n"
    for sentence_number, sentence in enumerate(parse.sentences(), start=1):
        yield f"# sent_id = {document_id}-{sentence_number}\n"
        for number, word in enumerate(sentence, start=1):
            # A parse has no XPOS, DEPS or MISC column.
            cells = (number, word.form, word.lemma, word.upos, "_", word.feats, word.head, word.deprel, "_", "_")
            yield "\t".join(str(cell) for cell in cells) + "\n"
        yield "\n"


def _spans_next_words(token_id: str, following: ConlluSentence) -> bool:
    """Return whether a multiword token's id, such as `3-4`, is a range of the words that directly follow its line."""
    next_words = list(takewhile(lambda line: line.is_word, following))
    return any(token_id == f"{next_words[0].id}-{last_word.id}" for last_word in next_words)


def _lines_by_sentence(text: str) -> Iterator[list[_NumberedLine]]:
    """Yield each run of lines between blank lines."""
    lines = []
    for line_number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            lines.append((line_number, line))
        elif lines:
            yield lines
            lines = []
    if lines:
        yield lines


def _read_sentence(lines: list[_NumberedLine], name: str) -> list[Word]:
    words: list[Word] = []
    for line_number, line in lines:
        if line.startswith("#"):
            continue
        cells = line.rstrip().split("\t")
        if len(cells) != _COLUMN_COUNT:
            raise InputError(
                f"{name}, line {line_number}: CoNLL-U has {_COLUMN_COUNT} tab-separated columns, "
                f"but this has {len(cells)}"
            )
        word_id, form, lemma, upos, _xpos, feats, head, deprel, _deps, _misc = cells
        if "-" in word_id or "." in word_id:
            continue
        expected_id = len(words) + 1
        if word_id != str(expected_id) or not head.isdecimal():
            raise InputError(f"{name}, line {line_number}: expected word {expected_id}, with a number as its head")
        words.append(Word(form, lemma, upos, feats, int(head), deprel))

    first_line_number, _ = lines[0]
    if len(words) > MAX_SENTENCE_WORDS:
        raise InputError(f"{name}, line {first_line_number}: a sentence may have {MAX_SENTENCE_WORDS:,} words at most")
    if words and not is_tree([word.head for word in words]):
        raise InputError(f"{name}, line {first_line_number}: the heads of this sentence don't form one tree")
    return words
