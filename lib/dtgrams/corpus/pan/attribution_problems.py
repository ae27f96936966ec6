"""Reading the attribution problems of PAN, a series of shared tasks on authorship analysis, of 2018 and 2019.

A problem is a folder. It has a subfolder of known texts for each candidate author, a subfolder of the unknown texts
that are to be attributed, and a `problem-info.json` that names those subfolders. It may have a truth file, which gives
the unknown texts' true authors. A collection is a folder of problems.
"""

from dataclasses import replace
from pathlib import Path

from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR, read_authors, read_json
from dtgrams.corpus.pan.verification_problems import report_unused, visible_entries
from dtgrams.corpus.reader import UnusableText, read_corpus, read_unknown
from dtgrams.document import Document
from dtgrams.errors import InputError

GROUND_TRUTH_FILE = "ground-truth.json"
_PROBLEM_INFO_FILE = "problem-info.json"
_COLLECTION_INFO_FILE = "collection-info.json"
# Only the problems of 2019 have this file.
_FANDOM_INFO_FILE = "fandom-info.json"


def attribution_problem_folders(path: str) -> list[str]:
    """Return the folders of the problems at `path`, which is one problem or a collection. Other paths give none."""
    if _is_problem(Path(path)):
        return [path]
    if not Path(path).is_dir():
        return []
    return [str(folder) for folder in visible_entries(Path(path), Path.is_dir) if _is_problem(folder)]


def attribution_input_paths(path: str) -> list[str]:
    """Return the files and folders below `path` that are input, and that output must therefore not overwrite.

    Files of answers are not among them, and so may be written beside the problems. If `path` has no PAN problems,
    its subfolders are the input, as in the C10 benchmark with its folders for training and testing.
    """
    root = Path(path)
    problems = attribution_problem_folders(path)
    if not problems:
        subfolders = visible_entries(root, Path.is_dir) if root.is_dir() else []
        return [str(folder) for folder in subfolders]
    entries = []
    for problem in problems:
        entries += visible_entries(Path(problem), Path.exists)
    entries.append(root / _COLLECTION_INFO_FILE)
    return [str(entry) for entry in entries if not entry.name.startswith("answers")]


def problem_name(folder: str) -> str:
    return Path(folder).resolve().name


def answers_name(problem: str) -> str:
    """Return the name that PAN's evaluator expects for the file of answers to the named problem."""
    return f"answers-{problem}.json"


def is_open_set(folder: str) -> bool:
    """Return whether a problem's unknown texts may be by none of the candidates, as in 2019 but not in 2018.

    Both years have the same layout. So a problem is open if its truth file gives `<UNK>` as an author. Without a truth
    file, it is open if it has `fandom-info.json`.
    """
    true_authors = _read_true_authors(folder)
    if true_authors:
        return PAN_UNKNOWN_AUTHOR in true_authors.values()
    return Path(folder, _FANDOM_INFO_FILE).is_file()


def read_attribution_problem(folder: str) -> tuple[list[Document], list[Document], list[UnusableText]]:
    """Return a problem's known texts, its unknown texts, and the unknown texts that could not be read.

    If the problem has a truth file, the texts in the last two lists carry their true authors.
    """
    root = Path(folder)
    true_authors = _read_true_authors(folder)
    candidates, unknown_folder = _read_problem_info(root / _PROBLEM_INFO_FILE)
    expected_entries = {*candidates, unknown_folder, _PROBLEM_INFO_FILE, _FANDOM_INFO_FILE, GROUND_TRUTH_FILE}
    report_unused(root, expected_entries, f"not named in {_PROBLEM_INFO_FILE}")

    known = []
    for candidate in candidates:
        known += [replace(document, author=candidate) for document in read_corpus(str(root / candidate))]

    def with_true_author(document: Document) -> Document:
        return replace(document, author=true_authors.get(document.id))

    unknown, unusable = read_unknown(str(root / unknown_folder))
    unknown = [with_true_author(document) for document in unknown]
    unusable = [failure._replace(text=with_true_author(failure.text)) for failure in unusable]
    return known, unknown, unusable


def _is_problem(folder: Path) -> bool:
    return (folder / _PROBLEM_INFO_FILE).is_file()


def _read_problem_info(path: Path) -> tuple[list[str], str]:
    """Return the candidates' names, which also name their folders, and the name of the folder of unknown texts."""
    try:
        info = read_json(str(path))
        candidates = [str(candidate["author-name"]) for candidate in info["candidate-authors"]]
        return candidates, str(info["unknown-folder"])
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: this is not in PAN'18's form ({error})") from error


def _read_true_authors(folder: str) -> dict[str, str]:
    """Return each unknown text's author by its file name, or an empty dict if the problem has no truth file."""
    path = Path(folder, GROUND_TRUTH_FILE)
    return read_authors(str(path), "true-author") if path.is_file() else {}
