"""PAN's verification problems: a folder for each (2013 to 2015), or `pairs.jsonl` (from 2020)."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dtgrams.corpus.files.formats import OTHER_TEXTS, TEXTS, suffix_of
from dtgrams.corpus.files.layout import report_left_out
from dtgrams.corpus.files.limits import check_corpus
from dtgrams.corpus.files.opening import is_hidden
from dtgrams.corpus.pan.answers import lines_of, parsed_json, read_truth
from dtgrams.corpus.reader import UnusableText, read_corpus, read_unknown, sift
from dtgrams.corpus.text.language import detect, sure_language
from dtgrams.document import Document
from dtgrams.errors import InputError

_PAIRS = "pairs.jsonl"
_TRUTHS = ("truth.txt", "truth.jsonl")


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    known: tuple[Document, ...]
    unknown: Document

    @classmethod
    def of(cls, name: str, known: Sequence[Document], unknown: Document) -> "Problem":
        """A text too short to tell its language has that of the known texts together."""
        texts = [unknown, *known]
        starts = [" ".join(sorted(each.text[:5_000] for each in side)) for side in (known, texts)]
        usual = sure_language(starts[0]) or detect(starts[1])[0]
        texts = [each if each.language else replace(each, language=sure_language(each.text) or usual) for each in texts]
        return cls(name, tuple(sorted(texts[1:], key=lambda each: each.text)), texts[0])

    @property
    def texts(self) -> tuple[Document, ...]:
        return (self.unknown, *self.known)

    @property
    def languages(self) -> list[str]:
        return sorted({str(text.language) for text in self.texts})


def read_problems(folder: str) -> list[Problem]:
    """A subfolder for each problem, with `unknown.txt` and `known*.txt`; one such folder; or `pairs.jsonl`."""
    problems, unusable = sift_problems(folder)
    for each in unusable.values():
        raise InputError(f"{each.where}: {each.reason}")
    return problems


def sift_problems(folder: str) -> tuple[list[Problem], dict[str, UnusableText]]:
    """Like `read_problems`, but a questioned text that cannot be read is returned by its problem's name."""
    found = _pairs(path) if (path := pairs_file(folder)) else _folders(folder)
    if not found:
        raise InputError(
            f"{folder}: found no problems; each is a subfolder with unknown.txt and known01.txt, or a line of {_PAIRS}"
        )
    problems = [each for each in found.values() if isinstance(each, Problem)]
    return problems, {name: each for name, each in found.items() if isinstance(each, UnusableText)}


def pairs_file(path: str) -> str | None:
    """The problems' file, if they are in PAN'20's layout."""
    return next((str(each) for each in (Path(path), Path(path, _PAIRS)) if each.is_file()), None)


def find_truth(problems: str) -> str | None:
    path = Path(problems)
    # PAN'20's training sets are NAME.jsonl and NAME-truth.jsonl.
    folder, names = (path.parent, (f"{path.stem.lower()}-truth.jsonl", *_TRUTHS)) if path.is_file() else (path, _TRUTHS)
    files = {each.name.lower(): str(each) for each in entries_of(folder, Path.is_file)}
    return next((files[name] for name in names if name in files), None)


def places_read(problems: str) -> list[str]:
    """The files and folders that hold the problems and their truth. Answers may lie beside them."""
    root = Path(problems)
    if not root.exists():
        return []
    places = [pairs_file(problems), find_truth(problems)]
    for entry in entries_of(root, Path.exists) if root.is_dir() else []:
        if entry.is_dir() or entry.name.lower().startswith(("known", "unknown")):
            places.append(str(entry))
    return [place for place in places if place]


def read_training_problems(folder: str) -> tuple[list[Problem], list[bool]]:
    """The problems that a folder's truth file answers, and for each whether its texts have one author.

    Args:
        folder: Verification problems with a `truth.txt` or `truth.jsonl`.

    Example:
        problems, same = read_training_problems("pan15/train")
    """
    problems, path = read_problems(folder), find_truth(folder)
    if path is None:
        raise InputError(f"{folder}: training problems need a truth.txt with lines such as 'EN001 Y', or truth.jsonl")
    truth = read_truth(path, [problem.name for problem in problems])
    solved = [problem for problem in problems if problem.name in truth]
    return solved, [truth[problem.name] for problem in solved]


def entries_of(folder: Path, kind: Callable[[Path], bool]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if kind(path) and not is_hidden(path.name))


def report_unused(folder: Path, used: Container[str], reason: str) -> None:
    unused = (path.name for path in entries_of(folder, Path.exists) if path.name not in used)
    report_left_out(str(folder), dict.fromkeys(unused, reason))


def _folders(path: str) -> dict[str, Problem | UnusableText]:
    if not (root := Path(path)).is_dir():
        raise InputError(f"{path}: no such folder")
    if any(each.name.lower().startswith(("unknown", "known")) for each in entries_of(root, Path.is_file)):
        return {root.resolve().name: _problem(root)}
    folders = entries_of(root, Path.is_dir)
    report_unused(root, {*(each.name for each in folders), *_TRUTHS, "truth.json", "contents.json"}, "in no problem")
    return {each.name: _problem(each) for each in folders}


def _problem(folder: Path) -> Problem | UnusableText:
    files = [path for path in entries_of(folder, Path.is_file) if suffix_of(path.name) in TEXTS | OTHER_TEXTS]
    known, unknown = ([path for path in files if re.match(f"(?i){kind}", path.name)] for kind in ("known", "unknown"))
    if len(unknown) != 1 or not known:
        raise InputError(
            f"{folder}: a problem needs one unknown.txt and at least one known*.txt; "
            f"this has {len(unknown)} unknown and {len(known)} known texts"
        )
    report_unused(folder, {*(each.name for each in (*known, *unknown)), *_TRUTHS}, "no text named known* or unknown*")
    known_texts, (questioned, unusable) = [read_corpus(str(path))[0] for path in known], read_unknown(str(unknown[0]))
    return unusable[0] if unusable else Problem.of(folder.resolve().name, known_texts, questioned[0])


def _pairs(path: str) -> dict[str, Problem | UnusableText]:
    """The first text of a pair is taken for the known one."""
    found: dict[str, Problem | UnusableText] = {}
    chars = 0
    for where, line in lines_of(path):
        match parsed_json(line, where):
            case {"id": str() | int() as name, "pair": [str() as first, str() as second]} if str(name) not in found:
                texts, unusable = sift(Document(text, id=where, source=where) for text in (first, second))
                found[str(name)] = unusable[0] if unusable else Problem.of(str(name), texts[:1], texts[1])
            case _:
                raise InputError(f"{where}: expected an 'id' that no other line has, and a 'pair' of two texts")
        check_corpus(2 * len(found), chars := chars + len(line), path)
    return found
