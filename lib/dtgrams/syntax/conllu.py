"""CoNLL-U, the Universal Dependencies file format.

The `conllu` package would leave all of this reader's checks to us: it accepts lines with too few or too many columns,
gaps in the word numbers and heads that form no tree. The errors that it does raise name no line.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from dtgrams.errors import InputError
from dtgrams.syntax.trees import Parse, Word, is_tree

MAX_SENTENCE_WORDS = 2_000
MAX_FILE_CHARS = 500_000_000


def read_conllu(text: str, name: str) -> Parse:
    """The syntactic words of a file; multiword token lines and empty nodes are passed over."""
    lines = enumerate(text.split("\n"), start=1)
    blocks = (list(block) for filled, block in groupby(lines, key=lambda line: bool(line[1].strip())) if filled)
    return Parse.of(_sentence(block, name) for block in blocks)


def sentence_texts(text: str) -> list[str]:
    """The sentences as they were typed, where a file has `# text` lines."""
    return re.findall(r"^# text = (.*)$", text, re.MULTILINE)


def _sentence(lines: list[tuple[int, str]], name: str) -> list[Word]:
    words: list[Word] = []
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = line.rstrip().split("\t")
        if len(cells) != 10:
            raise InputError(f"{name}, line {number}: CoNLL-U has 10 tab-separated columns, but this has {len(cells)}")
        if "-" in cells[0] or "." in cells[0]:
            continue
        if cells[0] != str(len(words) + 1) or not cells[6].isdecimal():
            raise InputError(f"{name}, line {number}: expected word {len(words) + 1}, with a number as its head")
        words.append(Word(cells[1], cells[2], cells[3], cells[5], int(cells[6]), cells[7]))
    heads = [word.head for word in words]
    if len(words) > MAX_SENTENCE_WORDS:
        raise InputError(f"{name}, line {lines[0][0]}: a sentence may have {MAX_SENTENCE_WORDS:,} words at most")
    if words and not is_tree(heads):
        raise InputError(f"{name}, line {lines[0][0]}: the heads of this sentence don't form one tree")
    return words


def write_conllu(parse: Parse, document_id: str, **comments: str) -> Iterator[str]:
    """The lines of one document."""
    yield f"# newdoc id = {document_id}\n"
    for key, value in comments.items():
        yield f"# {key} = {' '.join(value.split())}\n"
    for number, sentence in enumerate(parse.sentences(), start=1):
        yield f"# sent_id = {document_id}-{number}\n"
        for place, word in enumerate(sentence, start=1):
            cells = (place, word.form, word.lemma, word.upos, "_", word.feats, word.head, word.deprel, "_", "_")
            yield "\t".join(map(str, cells)) + "\n"
        yield "\n"
