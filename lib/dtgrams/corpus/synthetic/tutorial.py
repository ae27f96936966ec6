"""The tutorial's corpus. Its writers are programs with habits and favourite words, and each work has a subject."""

import random
from pathlib import Path

from dtgrams.corpus.synthetic.dump import Style, Writer

WRITERS, STRANGER = "ABCDE", "F"
_TITLES = ("First", "Second", "Third")
_SUBJECT_WORDS = ("noun", "verb", "adjective")


class _WorkWriter(Writer):
    """No work shows its writer's habits exactly."""

    def __init__(self, writer: str, work: str, language: str) -> None:
        self.writer, self.work, chance = writer, f"{writer} {work}", random.Random(f"{writer} {work}")
        habits = random.Random(f"writer {writer}")
        style = Style(*(habits.uniform(0.2, 0.5) + chance.gauss(0, 0.05) for _ in Style._fields))
        super().__init__(style, language, f"{self.work} {language}")
        self.weights: dict[str, list[float]] = {}

    def _choose(self, kind: str, entries: list[str]) -> str:
        if kind not in self.weights:
            writer, work = (random.Random(f"{each} {kind}") for each in (self.writer, self.work))
            habit, subject = (0.3, 0.2) if kind in _SUBJECT_WORDS else (0.4, 0.18)
            self.weights[kind] = [writer.lognormvariate(0, habit) * work.lognormvariate(0, subject) for _ in entries]
        return self.chance.choices(entries, self.weights[kind])[0]


def write_corpus(folder: Path) -> int:
    """Known works, texts in question, and works in two languages. Gives their number."""
    files = {
        **{f"known/{name}_{title}": _text(name, title, 6_000) for name in WRITERS for title in _TITLES},
        "unknown/letter": _text("B", "letter", 1_500),
        "unknown/pamphlet": _text(STRANGER, "pamphlet", 1_500),
        "unknown/serial": "\n\n".join([_text("A", "serial", 4_000), _text("D", "serial", 3_000)]),
        **{f"bilingual/{name}_{title}": _text(name, title, 1_500) for name in WRITERS for title in ("One", "Two")},
        **{
            f"bilingual/{name}_{title}": _text(name, title, 1_500, "de")
            for name in WRITERS
            for title in ("Eins", "Zwei")
        },
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.txt").write_text(text + "\n", encoding="utf-8")
    return len(files)


def _text(name: str, work: str, words: int, language: str = "en") -> str:
    writer, paragraphs = _WorkWriter(name, work, language), []
    while words > 0:
        paragraphs.append(" ".join(writer.sentence() for _ in range(6)))
        words -= len(paragraphs[-1].split())
    return "\n\n".join(paragraphs)
