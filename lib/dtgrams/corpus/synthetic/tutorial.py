"""The made-up corpus that the tutorial analyses.

Each writer (a made-up author) is a sentence generator with favourite words and with habits: how often it uses
adjectives, subordinate clauses and so on. Each work (one text, in one file) departs a little from its writer's habits.
It also has favourite words of its own, which stand in for a real work's subject.
"""

import random
from pathlib import Path

from dtgrams.corpus.synthetic.writer import Style, Writer

_KNOWN_WRITERS = ("A", "B", "C", "D", "E")
# This writer has no work in the `known` folder.
_STRANGER = "F"
_CONTENT_WORD_CLASSES = ("noun", "verb", "adjective")
_SENTENCES_PER_PARAGRAPH = 6


class _WorkWriter(Writer):
    """Generates the sentences of one work by one writer."""

    def __init__(self, writer_name: str, title: str, language: str) -> None:
        self.writer_seed = writer_name
        self.work_seed = f"{writer_name} {title}"
        writer_rng = random.Random(f"writer {writer_name}")
        work_rng = random.Random(self.work_seed)
        # Each probability is the writer's habit, plus some noise for this work.
        probabilities = [writer_rng.uniform(0.2, 0.5) + work_rng.gauss(0, 0.05) for _ in Style._fields]
        super().__init__(Style(*probabilities), language, seed=f"{self.work_seed} {language}")
        self.weights_by_class: dict[str, list[float]] = {}

    def _choose_entry(self, word_class: str, entries: list[str]) -> str:
        if word_class not in self.weights_by_class:
            self.weights_by_class[word_class] = self._draw_weights(word_class, len(entries))
        return self.rng.choices(entries, self.weights_by_class[word_class])[0]

    def _draw_weights(self, word_class: str, count: int) -> list[float]:
        """Return a weight for each word of a class: the writer's liking for it times the work's, both log-normal."""
        writer_rng = random.Random(f"{self.writer_seed} {word_class}")
        work_rng = random.Random(f"{self.work_seed} {word_class}")
        # Function words depend more on the writer, and less on the work, than content words do.
        is_content_word = word_class in _CONTENT_WORD_CLASSES
        writer_sigma = 0.3 if is_content_word else 0.4
        work_sigma = 0.2 if is_content_word else 0.18
        return [
            writer_rng.lognormvariate(0, writer_sigma) * work_rng.lognormvariate(0, work_sigma) for _ in range(count)
        ]


def write_corpus(folder: Path) -> int:
    """Write the tutorial's texts into three subfolders, and return the number of files.

    - `known` has three English works by each of the writers A to E.
    - `unknown` has a letter by B, a pamphlet by a stranger, and a serial that A began and D finished.
    - `bilingual` has two English and two German works by each of A to E.
    """
    texts = {}
    for writer in _KNOWN_WRITERS:
        for title in ("First", "Second", "Third"):
            texts[f"known/{writer}_{title}"] = _generate_work(writer, title, 6_000)
        for title, language in (("One", "en"), ("Two", "en"), ("Eins", "de"), ("Zwei", "de")):
            texts[f"bilingual/{writer}_{title}"] = _generate_work(writer, title, 1_500, language)
    texts["unknown/letter"] = _generate_work("B", "letter", 1_500)
    texts["unknown/pamphlet"] = _generate_work(_STRANGER, "pamphlet", 1_500)
    texts["unknown/serial"] = _generate_work("A", "serial", 4_000) + "\n\n" + _generate_work("D", "serial", 3_000)

    for name, text in texts.items():
        path = folder / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
    return len(texts)


def _generate_work(writer_name: str, title: str, min_words: int, language: str = "en") -> str:
    writer = _WorkWriter(writer_name, title, language)
    paragraphs = []
    word_count = 0
    while word_count < min_words:
        paragraph = " ".join(writer.sentence() for _ in range(_SENTENCES_PER_PARAGRAPH))
        paragraphs.append(paragraph)
        word_count += len(paragraph.split())
    return "\n\n".join(paragraphs)
