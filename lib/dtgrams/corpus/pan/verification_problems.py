"""Verification problems, and reading them in the layouts of PAN, a series of shared tasks on authorship analysis.

PAN has a folder for each problem (2013 to 2015), or a line of `pairs.jsonl` with two texts (from 2020). A truth file
says for each problem whether its texts have the same author.
"""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from dtgrams.corpus.files.formats import TEXT_SUFFIXES, UNSUPPORTED_TEXT_SUFFIXES, suffix_of
from dtgrams.corpus.files.layout import report_left_out
from dtgrams.corpus.files.limits import check_corpus
from dtgrams.corpus.files.listing import is_hidden
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.pan.answers import parse_json, read_nonblank_lines, read_truth
from dtgrams.corpus.reader import UnusableText, as_documents, read_corpus, read_unknown
from dtgrams.corpus.text.language import detect, sure_language
from dtgrams.document import Document
from dtgrams.errors import InputError

_PAIRS_FILE = "pairs.jsonl"
_TRUTH_FILES = ("truth.txt", "truth.jsonl")
_CHARS_TO_DETECT_LANGUAGE = 5_000


@dataclass(frozen=True, eq=False)
class Problem:
    """A verification problem: did the author of the known texts also write the unknown one?

    Attributes:
        name: The problem's name in the answers.
        known: Texts by one author.
        unknown: The text whose author is in question.

    Examples:
        >>> known = ["It rained all day, and so we stayed at home.", "The next morning there was a letter."]
        >>> problem = dtgrams.Problem.of("case 1", known, "Oh!")
        >>> problem.languages
        ['en']
    """

    name: str
    known: tuple[Document, ...]
    unknown: Document

    @classmethod
    def of(cls, name: str, known: Sequence[Document | str], unknown: Document | str) -> "Problem":
        """Make a problem from documents or strings, and give each text a language.

        A text that is too short to show its language gets that of the known texts.
        """
        known_texts = as_documents(known)
        questioned = as_documents([unknown])
        language = sure_language(_beginnings(known_texts)) or detect(_beginnings(known_texts + questioned))[0]
        known_texts = assign_languages(known_texts, expected=[language])
        questioned = assign_languages(questioned, expected=[language])
        # Sorting makes the answer independent of the order of the known texts.
        return cls(name, tuple(sorted(known_texts, key=lambda text: text.text)), questioned[0])

    @property
    def texts(self) -> tuple[Document, ...]:
        """The unknown text, and then the known ones."""
        return (self.unknown, *self.known)

    @property
    def languages(self) -> list[str]:
        """The codes of the texts' languages, sorted."""
        return sorted({str(text.language) for text in self.texts})


def read_problems(folder: str) -> list[Problem]:
    """Read verification problems in one of PAN's layouts.

    Args:
        folder: A folder with a subfolder for each problem, which holds `unknown.txt` and `known*.txt`; one such
            subfolder; or PAN'20's `pairs.jsonl`.

    Returns:
        The problems, with cleaned texts that have not been parsed.

    Examples:
        >>> from pathlib import Path
        >>> Path("problems/EN01").mkdir(parents=True)
        >>> _ = Path("problems/EN01/known01.txt").write_text("It rained all day, and so we stayed at home.")
        >>> _ = Path("problems/EN01/unknown.txt").write_text("The next morning there was a letter.")
        >>> [problem.name for problem in dtgrams.read_problems("problems")]
        ['EN01']
    """
    problems, unusable = read_usable_problems(str(folder))
    if unusable:
        first = next(iter(unusable.values()))
        raise InputError(f"{first.where}: {first.reason}")
    return problems


def read_usable_problems(folder: str) -> tuple[list[Problem], dict[str, UnusableText]]:
    """Return the problems that can be answered, and for each other problem, by name, its unreadable text."""
    pairs = pairs_file(folder)
    by_name = _read_pairs(pairs) if pairs else _read_folders(folder)
    if not by_name:
        raise InputError(
            f"{folder}: found no problems; each is a subfolder with unknown.txt and known01.txt, "
            f"or a line of {_PAIRS_FILE}"
        )
    problems = [problem for problem in by_name.values() if isinstance(problem, Problem)]
    return problems, {name: text for name, text in by_name.items() if isinstance(text, UnusableText)}


def read_training_problems(folder: str) -> tuple[list[Problem], list[bool]]:
    """Return the problems that the folder's truth file answers, and for each whether its texts have one author."""
    problems = read_problems(folder)
    truth_file = find_truth(folder)
    if truth_file is None:
        raise InputError(f"{folder}: training problems need a truth.txt with lines such as 'EN001 Y', or truth.jsonl")
    truth = read_truth(truth_file, [problem.name for problem in problems])
    solved = [problem for problem in problems if problem.name in truth]
    return solved, [truth[problem.name] for problem in solved]


def pairs_file(path: str) -> str | None:
    """Return `path` if it is a file, or else the `pairs.jsonl` within it, or else None."""
    for candidate in (Path(path), Path(path, _PAIRS_FILE)):
        if candidate.is_file():
            return str(candidate)
    return None


def find_truth(problems: str) -> str | None:
    """Return the path of the truth file that belongs to a folder or file of problems, if there is one."""
    path = Path(problems)
    folder = path
    names = list(_TRUTH_FILES)
    if path.is_file():
        # PAN'20's training sets are NAME.jsonl and NAME-truth.jsonl.
        folder = path.parent
        names.insert(0, f"{path.stem.lower()}-truth.jsonl")
    files = {file.name.lower(): str(file) for file in visible_entries(folder, Path.is_file)}
    return next((files[name] for name in names if name in files), None)


def verification_input_paths(problems: str) -> list[str]:
    """Return the files and folders that hold the problems and their truth, which no output may overwrite."""
    root = Path(problems)
    if not root.exists():
        return []
    paths = [path for path in (pairs_file(problems), find_truth(problems)) if path]
    if root.is_dir():
        paths += [str(entry) for entry in visible_entries(root, Path.exists) if entry.is_dir() or _is_text_name(entry)]
    return paths


def visible_entries(folder: Path, is_wanted: Callable[[Path], bool]) -> list[Path]:
    """Return a folder's entries that pass a test such as `Path.is_file`, sorted and without hidden ones."""
    return sorted(path for path in folder.iterdir() if is_wanted(path) and not is_hidden(path.name))


def report_unused(folder: Path, used_names: Container[str], reason: str) -> None:
    """Warn that a folder's entries other than `used_names` are not read. The warning gives `reason` in brackets."""
    unused = [path.name for path in visible_entries(folder, Path.exists) if path.name not in used_names]
    report_left_out(str(folder), dict.fromkeys(unused, reason))


def _beginnings(texts: Sequence[Document]) -> str:
    return " ".join(sorted(text.text[:_CHARS_TO_DETECT_LANGUAGE] for text in texts))


def _is_text_name(path: Path) -> bool:
    return path.name.lower().startswith(("known", "unknown"))


def _read_folders(path: str) -> dict[str, Problem | UnusableText]:
    root = Path(path)
    if not root.is_dir():
        raise InputError(f"{path}: no such folder")
    if any(_is_text_name(file) for file in visible_entries(root, Path.is_file)):
        return {root.resolve().name: _read_folder(root)}
    folders = visible_entries(root, Path.is_dir)
    used_names = {*(folder.name for folder in folders), *_TRUTH_FILES, "truth.json", "contents.json"}
    report_unused(root, used_names, "in no problem")
    return {folder.name: _read_folder(folder) for folder in folders}


def _read_folder(folder: Path) -> Problem | UnusableText:
    """Read one problem. If its unknown text cannot be read, return why."""
    files = [
        path
        for path in visible_entries(folder, Path.is_file)
        if suffix_of(path.name) in TEXT_SUFFIXES | UNSUPPORTED_TEXT_SUFFIXES
    ]
    known_files = [path for path in files if re.match("(?i)known", path.name)]
    unknown_files = [path for path in files if re.match("(?i)unknown", path.name)]
    if len(unknown_files) != 1 or not known_files:
        raise InputError(
            f"{folder}: a problem needs one unknown.txt and at least one known*.txt; "
            f"this has {len(unknown_files)} unknown and {len(known_files)} known texts"
        )
    used_names = {*(path.name for path in known_files + unknown_files), *_TRUTH_FILES}
    report_unused(folder, used_names, "no text named known* or unknown*")
    known = [read_corpus(path)[0] for path in known_files]
    questioned, unusable = read_unknown(unknown_files[0])
    return unusable[0] if unusable else Problem.of(folder.resolve().name, known, questioned[0])


def _read_pairs(path: str) -> dict[str, Problem | UnusableText]:
    """Read PAN'20's pairs. The first text of a pair is taken as the known one."""
    by_name: dict[str, Problem | UnusableText] = {}
    total_chars = 0
    for where, line in read_nonblank_lines(path):
        match parse_json(line, where):
            case {"id": str() | int() as name, "pair": [str() as first, str() as second]} if str(name) not in by_name:
                texts, unusable = read_unknown([Document(text, id=where, source=where) for text in (first, second)])
                by_name[str(name)] = unusable[0] if unusable else Problem.of(str(name), texts[:1], texts[1])
            case _:
                raise InputError(f"{where}: expected an 'id' that no other line has, and a 'pair' of two texts")
        total_chars += len(line)
        check_corpus(2 * len(by_name), total_chars, path)
    return by_name
