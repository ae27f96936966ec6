"""PAN's answers and truth: lines of text (2013 to 2015), JSON (2018 and 2019) and JSON lines (from 2020)."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from dtgrams.corpus.files.formats import check_format
from dtgrams.corpus.files.limits import MAX_CORPUS_TEXTS, MAX_LINE_BYTES, MAX_TEXT_CHARS
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.corpus.text.names import author_name
from dtgrams.errors import InputError
from dtgrams.progress import log

# The true author of a text that no candidate wrote.
NOBODY = "<UNK>"
_WORDS = {"y": 1.0, "yes": 1.0, "true": 1.0, "n": 0.0, "no": 0.0, "false": 0.0}
_NOT_IN_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LINE = re.compile(r"\s*(.*?\S)\s+([A-Za-z]+|\d*\.?\d+(?:[eE][-+]?\d+)?)\s*")


def read_answers(path: str) -> dict[str, float]:
    """Each problem's score. In a truth file it is 1 for one author and 0 for two."""
    answers: dict[str, float] = {}
    for where, line in lines_of(path):
        name, score = _json_answer(line, where) if line.startswith("{") else _plain_answer(line, where)
        if answers.setdefault(name, score) != score:
            raise InputError(f"{where}: {name} has another answer further up")
    if not answers:
        raise InputError(f"{path}: the file has no answers")
    return answers


def require_plain_names(names: Iterable[str]) -> None:
    """Refuse a problem's name that a line of `NAME SCORE` would turn into another name, or into further answers."""
    for name in names:
        if name != name.strip() or not name or name.startswith("{") or _NOT_IN_A_LINE.search(name):
            raise InputError(
                f"the problem {name!r} cannot be named in a line of text; write the answers to a .jsonl file"
            )


def read_truth(path: str, names: Sequence[str]) -> dict[str, bool]:
    """Whether each problem's texts have one author. Warns of problems that only the file, or only `names`, has.

    Args:
        path: A file with lines such as `EN001 Y`, or `{"id": "EN001", "same": true}`.
        names: The problems to look up, in the order of the result.

    Example:
        read_truth("problems/truth.txt", ["EN001", "EN002"])
    """
    truth = read_answers(path)
    if not set(truth.values()) <= {0, 1}:
        raise InputError(f"{path}: a truth file has Y or N for each problem, not scores")
    if not truth.keys() & set(names):
        raise InputError(f"{path} names none of these problems")
    if absent := sorted(truth.keys() - set(names)):
        log.warning(f"{path} also names {describe_problems(absent)}, which are absent and left out")
    if unsolved := sorted(set(names) - truth.keys()):
        log.warning(f"{path} lacks {describe_problems(unsolved)}, which are left out of training and measures")
    return {name: bool(truth[name]) for name in names if name in truth}


def read_authors(path: str, key: str) -> dict[str, str]:
    """Each text's author: `true-author` in a `ground-truth.json`, or `predicted-author` in an answers file."""
    found = read_json(path)
    try:
        listed = found["ground_truth"] if isinstance(found, dict) else found
        return {str(each["unknown-text"]): author_name(each[key] and str(each[key])) or NOBODY for each in listed}
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: expected a list with 'unknown-text' and '{key}' in each entry") from error


def describe_problems(names: Sequence[str]) -> str:
    """The number of problems and the first three of their `names`, for a message.

    Example:
        >>> describe_problems(["A", "B", "C", "D"])
        '4 problems (A, B, C, ...)'
    """
    return f"{len(names)} problems ({', '.join(names[:3])}{', ...' * (len(names) > 3)})"


def read_json(path: str) -> Any:
    return parsed_json(read_text(path, MAX_TEXT_CHARS), path)


def parsed_json(text: str, where: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not valid JSON ({error})") from error


def lines_of(path: str) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after its place."""
    with open_bytes(path) as file:
        check_format(path, file.peek(64))
        text = io.TextIOWrapper(file, encoding="utf-8-sig")
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_BYTES + 1), ""), start=1):
            if len(line) > MAX_LINE_BYTES or number > MAX_CORPUS_TEXTS:
                limits = f"{MAX_CORPUS_TEXTS:,} lines, and {MAX_LINE_BYTES // 2**20} MiB a line"
                raise InputError(f"{path}, line {number}: this is beyond the limits of {limits}")
            if line.strip():
                yield f"{path}, line {number}", line.strip()


def _plain_answer(line: str, where: str) -> tuple[str, float]:
    found = _LINE.fullmatch(line[:1_000])
    score = (_WORDS.get(found[2].lower()) if found[2].isalpha() else float(found[2])) if found else None
    if not found or score is None or score > 1:
        raise InputError(f"{where}: expected a problem's name, then Y, N or a score from 0 to 1")
    return found[1], score


def _json_answer(line: str, where: str) -> tuple[str, float]:
    row = parsed_json(line, where)
    score = row.get("value", row.get("same"))
    # The organisers take a list of one number too.
    score = score[0] if isinstance(score, list) and len(score) == 1 else score
    if "id" not in row or not isinstance(score, int | float) or not 0 <= score <= 1:
        raise InputError(f"{where}: expected an 'id', and a 'value' from 0 to 1 or, in a truth file, 'same'")
    return str(row["id"]), float(score)
