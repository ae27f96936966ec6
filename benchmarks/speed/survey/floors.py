"""The floors of work without Spark. `python floors.py count FILE` or `parse FILE` runs one as a program."""

import json
import sys
from pathlib import Path

COUNT = "counting the character trigrams with scikit-learn"
PARSE = "parsing the texts with plain Stanza"


def count(path: str) -> None:
    from sklearn.feature_extraction.text import CountVectorizer

    CountVectorizer(analyzer="char", ngram_range=(3, 3)).fit_transform(_read_texts(path))


def parse(path: str) -> None:
    """Parse with the compact English models, whatever the texts' language."""
    from dtgrams.syntax.models import Models
    from dtgrams.syntax.stanza_parser import load_pipeline, parse_plainly

    parse_plainly(load_pipeline(Models.named("compact"), "en", device="cpu"), _read_texts(path))


def _read_texts(path: str) -> list[str]:
    content = Path(path).read_text(encoding="utf-8")
    if path.endswith(".txt"):
        return [content]
    return [json.loads(line)["text"] for line in content.splitlines()]


FLOORS = {"count": (count, COUNT), "parse": (parse, PARSE)}

if __name__ == "__main__":
    FLOORS[sys.argv[1]][0](sys.argv[2])
