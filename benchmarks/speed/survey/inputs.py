"""The survey's two inputs, which are cut from the benchmarks' corpus, and the row that shows a case on both."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.bench import Bench, Comparison
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.document import Document

AUTHORS = 10
# The small input has this many texts by each author in each language, and the large one has ten times as many.
_SMALL_TEXTS = 2
_LARGE_TEXTS = 20


@dataclass(frozen=True)
class Inputs:
    """One input: its authors, and a folder with the files that `path` describes."""

    folder: Path
    authors: tuple[str, ...]

    def path(self, name: str) -> str:
        """Return the path of one of these files.

        - `bilingual.jsonl` has all texts, in English and German, and `dump.jsonl` has them as Reddit comments.
        - `english.jsonl` has the English ones. `known.jsonl` and `unknown.jsonl` are its halves.
        - `german.jsonl` has as many German texts as there are unknown ones.
        - `first_author.jsonl` has the known texts of the first author, and `others.jsonl` those of everyone else.
        - `text.txt` has all English texts of the first author.
        - `problems` is a folder with a verification problem for each known text, and their `truth.txt`.
        """
        return str(self.folder / name)


def write_inputs(bench: Bench) -> list[Inputs]:
    """Write the small and the large input anew."""
    texts = defaultdict(list)
    for text in bench.texts:
        texts[str(text.author), text.language].append(text)
    authors = sorted({author for author, _ in texts})
    authors = [name for name in authors if min(len(texts[name, "en"]), len(texts[name, "de"])) >= _LARGE_TEXTS]
    if len(authors) < AUTHORS:
        raise SystemExit(f"the survey needs {AUTHORS} authors with {_LARGE_TEXTS} texts in both English and German")
    authors = authors[:AUTHORS]

    inputs = []
    for count in (_SMALL_TEXTS, _LARGE_TEXTS):
        folder = bench.work / bench.reset_folder(f"survey-{count}")
        english = [texts[author, "en"][:count] for author in authors]
        german = [texts[author, "de"][:count] for author in authors]
        _write_files(folder, english, german)
        inputs.append(Inputs(folder, tuple(authors)))
    return inputs


def compare_sizes(what: str, against: str, ours: Sequence[float], floors: Sequence[float]) -> Comparison:
    """Return a row with the seconds on the small and on the large input."""
    ratios = (f"{seconds / floor:.1f}×" for seconds, floor in zip(ours, floors, strict=True))
    return Comparison(what, against, _both(ours), _both(floors), ", ".join(ratios))


def _both(seconds: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f} s" for value in seconds)


def _write_files(folder: Path, english: list[list[Document]], german: list[list[Document]]) -> None:
    """Write the files of `Inputs`, given each author's texts in each language."""
    folder.mkdir()
    half = len(english[0]) // 2
    known = [texts[:half] for texts in english]
    unknown = [texts[half:] for texts in english]

    def write_table(name: str, groups: list[list[Document]], with_authors: bool = True, column: str = "text") -> None:
        rows = []
        for number, text in enumerate(text for texts in groups for text in texts):
            rows.append(
                {"id": f"{name}-{number}", column: text.text} | ({"author": text.author} if with_authors else {})
            )
        (folder / f"{name}.jsonl").write_bytes(json_lines(rows))

    write_table("bilingual", english + german)
    write_table("dump", english + german, column="body")
    write_table("english", english)
    write_table("known", known)
    write_table("unknown", unknown, with_authors=False)
    write_table("german", [texts[half:] for texts in german], with_authors=False)
    write_table("first_author", known[:1])
    write_table("others", known[1:])
    (folder / "text.txt").write_text("\n\n".join(text.text for text in english[0]), encoding="utf-8")
    _write_problems(folder / "problems", known, unknown)


def _write_problems(folder: Path, known: list[list[Document]], unknown: list[list[Document]]) -> None:
    """Pair each known text with an unknown one, which is by the same author in every second problem."""
    truth = []
    for author, texts in enumerate(known):
        for position, text in enumerate(texts):
            is_same = len(truth) % 2 == 0
            problem = folder / f"EN{len(truth):03}"
            problem.mkdir(parents=True)
            unknown_text = unknown[author if is_same else author - 2][position]
            (problem / "known01.txt").write_text(text.text, encoding="utf-8")
            (problem / "unknown.txt").write_text(unknown_text.text, encoding="utf-8")
            truth.append(f"{problem.name} {'Y' if is_same else 'N'}\n")
    (folder / "truth.txt").write_text("".join(truth))
