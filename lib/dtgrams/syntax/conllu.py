"""Read and write CoNLL-U, the file format of Universal Dependencies.

A file has a line of ten tab-separated columns for each word, comment lines that start with `#`, and a blank line after
each sentence.

We do not use the `conllu` package, because it would leave all of this reader's checks to us. It accepts lines with too
few or too many columns, gaps in the word numbers and heads that form no tree, and its errors name no line.
"""

import re
from collections.abc import Iterator

from dtgrams.errors import InputError
from dtgrams.syntax.trees import Parse, Word, is_tree

MAX_SENTENCE_WORDS = 2_000
# The limit for callers that read a CoNLL-U file from disk. It is not checked here.
MAX_FILE_CHARS = 500_000_000
_COLUMN_COUNT = 10

# A line's number in its file, and its text.
_NumberedLine = tuple[int, str]


def read_conllu(text: str, name: str) -> Parse:
    """Return the trees in the text of a CoNLL-U file, and raise `InputError` if the file is malformed.

    Only syntactic words are kept: the lines of multiword tokens (`3-4`) and of empty nodes (`5.1`) are skipped.
    `name` stands for the file in error messages.
    """
    return Parse.from_sentences(_read_sentence(lines, name) for lines in _lines_by_sentence(text))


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
