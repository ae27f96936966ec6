"""The folders of PAN's attribution problems, 2018 and 2019."""

from dataclasses import replace
from pathlib import Path

from dtgrams.corpus.pan.answers import NOBODY, read_authors, read_json
from dtgrams.corpus.pan.verification_problems import entries_of, report_unused
from dtgrams.corpus.reader import UnusableText, read_corpus, read_unknown
from dtgrams.document import Document
from dtgrams.errors import InputError

TRUTH = "ground-truth.json"
_INFO, _FANDOMS = "problem-info.json", "fandom-info.json"


def attribution_problems(path: str) -> list[str]:
    """The problems at a path, which may be one problem or a collection. None in another layout."""
    if Path(path, _INFO).is_file():
        return [path]
    folders = entries_of(Path(path), Path.is_dir) if Path(path).is_dir() else []
    return [str(each) for each in folders if Path(each, _INFO).is_file()]


def places_read(path: str) -> list[str]:
    """The files and folders of PAN's or C10's problems. Answers may lie beside them."""
    root, problems = Path(path), attribution_problems(path)
    if not problems:
        return list(map(str, entries_of(root, Path.is_dir))) if root.is_dir() else []
    entries = [entry for problem in problems for entry in entries_of(Path(problem), Path.exists)]
    return [str(entry) for entry in [*entries, root / "collection-info.json"] if not entry.name.startswith("answers")]


def problem_name(folder: str) -> str:
    return Path(folder).resolve().name


def answers_name(problem: str) -> str:
    """The name of the file that the organisers expect for a problem."""
    return f"answers-{problem}.json"


def is_open_set(folder: str) -> bool:
    """Whether a problem is PAN'19's, whose texts may be by no candidate, and not PAN'18's. Both have one layout."""
    return NOBODY in truth.values() if (truth := _truth(folder)) else Path(folder, _FANDOMS).is_file()


def read_attribution_problem(folder: str) -> tuple[list[Document], list[Document], list[UnusableText]]:
    """Known, unknown and unusable texts. The last two carry their true authors if the problem has them."""
    root, truth = Path(folder), _truth(folder)
    try:
        info = read_json(str(root / _INFO))
        candidates = [str(each["author-name"]) for each in info["candidate-authors"]]
        questioned = str(info["unknown-folder"])
    except (KeyError, TypeError) as error:
        raise InputError(f"{root / _INFO}: this is not in PAN'18's form ({error})") from error
    report_unused(root, {*candidates, questioned, _INFO, _FANDOMS, TRUTH}, f"not named in {_INFO}")
    known = [replace(each, author=name) for name in candidates for each in read_corpus(str(root / name))]
    unknown, unusable = read_unknown(str(root / questioned))
    return (
        known,
        [replace(each, author=truth.get(each.id)) for each in unknown],
        [each._replace(text=replace(each.text, author=truth.get(each.text.id))) for each in unusable],
    )


def _truth(folder: str) -> dict[str, str]:
    return read_authors(str(path), "true-author") if (path := Path(folder, TRUTH)).is_file() else {}
