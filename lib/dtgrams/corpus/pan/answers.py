"""Reading the answer files and truth files of PAN, the series of shared tasks on authorship analysis.

A verification problem asks whether texts have the same author. Its answers are lines of text (2013 to 2015) or JSON
lines (from 2020). An attribution problem asks which candidate author wrote each text. Its answers are JSON (2018 and
2019). A truth file holds the correct answers, in much the same form.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dtgrams.corpus.files.formats import MAGIC_BYTES_LENGTH, check_format
from dtgrams.corpus.files.limits import MAX_CORPUS_TEXTS, MAX_LINE_BYTES, MAX_TEXT_CHARS, MIB
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.text.names import author_name
from dtgrams.errors import InputError
from dtgrams.progress import log

# What PAN's files give as the author of a text that none of the candidates wrote.
PAN_UNKNOWN_AUTHOR = "<UNK>"
_SCORE_FOR_WORD = {"y": 1.0, "yes": 1.0, "true": 1.0, "n": 0.0, "no": 0.0, "false": 0.0}
# Control characters, line separators and lone surrogates.
_UNSAFE_IN_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# A problem's name, and then a word or a number. The pattern backtracks, so it is given only the start of a long line.
_PLAIN_ANSWER = re.compile(r"\s*(.*?\S)\s+([A-Za-z]+|\d*\.?\d+(?:[eE][-+]?\d+)?)\s*")
_MAX_PLAIN_ANSWER_CHARS = 1_000
_MAX_NAMES_IN_MESSAGE = 3


def read_answers(path: str) -> dict[str, float]:
    """Return each verification problem's score, from 0 (different authors) to 1 (the same author)."""
    answers: dict[str, float] = {}
    for location, line in read_nonblank_lines(path):
        if line.startswith("{"):
            name, score = _parse_json_answer(line, location)
        else:
            name, score = _parse_plain_answer(line, location)
        if answers.setdefault(name, score) != score:
            raise InputError(f"{location}: {name} has another answer further up")
    if not answers:
        raise InputError(f"{path}: the file has no answers")
    return answers


def require_plain_names(names: Iterable[str]) -> None:
    """Raise `InputError` if a problem's name cannot be written in a line of the form `NAME SCORE`.

    Such a name would be read back as another name, as JSON, or as several answers.
    """
    for name in names:
        if not name or name != name.strip() or name.startswith("{") or _UNSAFE_IN_A_LINE.search(name):
            raise InputError(
                f"the problem {name!r} cannot be named in a line of text; write the answers to a .jsonl file"
            )


def read_truth(path: str, names: Sequence[str]) -> dict[str, bool]:
    """Return whether each verification problem's texts have the same author.

    A problem that is in the file but not in `names`, or the other way round, is left out with a warning.

    Args:
        path: A file with lines such as `EN001 Y`, or `{"id": "EN001", "same": true}`.
        names: The problems to look up, in the order of the result.
    """
    truth = read_answers(path)
    if not set(truth.values()) <= {0, 1}:
        raise InputError(f"{path}: a truth file has Y or N for each problem, not scores")
    if truth.keys().isdisjoint(names):
        raise InputError(f"{path} names none of these problems")
    only_in_file = sorted(truth.keys() - set(names))
    if only_in_file:
        log.warning(f"{path} also names {describe_problems(only_in_file)}, absent from the input and so left out")
    not_in_file = sorted(set(names) - truth.keys())
    if not_in_file:
        log.warning(f"{path} lacks {describe_problems(not_in_file)}, left out of training and measures")
    return {name: bool(truth[name]) for name in names if name in truth}


def read_authors(path: str, key: str) -> dict[str, str]:
    """Return the author of each unknown text of an attribution problem, by the text's file name.

    Args:
        path: A problem's `ground-truth.json`, or a file of answers.
        key: The field that holds the author: `true-author` in the truth, and `predicted-author` in answers.
    """
    content = read_json(path)
    authors = {}
    try:
        entries = content["ground_truth"] if isinstance(content, dict) else content
        for entry in entries:
            author = author_name(str(entry[key] or ""))
            authors[str(entry["unknown-text"])] = author or PAN_UNKNOWN_AUTHOR
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: expected a list with 'unknown-text' and '{key}' in each entry") from error
    return authors


def describe_problems(names: Sequence[str]) -> str:
    """Return the number of problems and their first few names, for use in a message.

    Examples:
        >>> describe_problems(["A", "B", "C", "D"])
        '4 problems (A, B, C, ...)'
    """
    listed = ", ".join(names[:_MAX_NAMES_IN_MESSAGE])
    if len(names) > _MAX_NAMES_IN_MESSAGE:
        listed += ", ..."
    noun = "problem" if len(names) == 1 else "problems"
    return f"{len(names)} {noun} ({listed})"


def read_json(path: str) -> Any:
    return parse_json(read_text(path, MAX_TEXT_CHARS), path)


def parse_json(text: str, location: str) -> Any:
    """Parse JSON, or raise an `InputError` that starts with `location`."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{location}: not valid JSON ({error})") from error


def read_nonblank_lines(path: str) -> Iterator[tuple[str, str]]:
    """Yield the location (`PATH, line N`) and the stripped content of each line that is not blank."""
    with open_bytes(path) as file:
        check_format(path, file.peek(MAGIC_BYTES_LENGTH))
        text_file = io.TextIOWrapper(file, encoding="utf-8-sig")
        line_number = 0
        while line := text_file.readline(MAX_LINE_BYTES + 1):
            line_number += 1
            location = f"{path}, line {line_number}"
            if len(line) > MAX_LINE_BYTES or line_number > MAX_CORPUS_TEXTS:
                limits = f"{MAX_CORPUS_TEXTS:,} lines, and {MAX_LINE_BYTES // MIB} MiB a line"
                raise InputError(f"{location}: the file is beyond the limits of {limits}; split it")
            if line.strip():
                yield location, line.strip()


def _parse_plain_answer(line: str, location: str) -> tuple[str, float]:
    """Return the problem's name and score from a line such as `EN001 Y` or `EN001 0.73`."""
    match = _PLAIN_ANSWER.fullmatch(line[:_MAX_PLAIN_ANSWER_CHARS])
    if match:
        name, answer = match.groups()
        score = _SCORE_FOR_WORD.get(answer.lower()) if answer.isalpha() else float(answer)
        if score is not None and score <= 1:
            return name, score
    raise InputError(f"{location}: expected a problem's name, then Y, N or a score from 0 to 1")


def _parse_json_answer(line: str, location: str) -> tuple[str, float]:
    """Return the problem's name and score from a line such as `{"id": "EN001", "value": 0.73}`."""
    row = parse_json(line, location)
    score = row.get("value", row.get("same"))
    # PAN's own evaluator also accepts a list of one number.
    if isinstance(score, list) and len(score) == 1:
        score = score[0]
    if "id" not in row or not isinstance(score, int | float) or not 0 <= score <= 1:
        raise InputError(f"{location}: expected an 'id', and a 'value' from 0 to 1 or, in a truth file, 'same'")
    return str(row["id"]), float(score)
