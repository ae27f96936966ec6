"""The script that a researcher would write in place of `dtgrams attribute` on C10.

It gives each test text to an author by an SVM on character trigrams, without cleaning, a check for repeats or
probabilities. Its argument is C10's folder.
"""

import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def read_half(corpus: Path, half: str) -> tuple[list[str], list[str]]:
    """Return the texts of the folder whose name ends in `half`, and their authors."""
    files = sorted(corpus.glob(f"*{half}/*/*.txt"))
    return [file.read_text(encoding="utf-8") for file in files], [file.parent.name for file in files]


def main() -> None:
    corpus = Path(sys.argv[1])
    model = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True), LinearSVC())
    print(model.fit(*read_half(corpus, "train")).score(*read_half(corpus, "test")))


if __name__ == "__main__":
    main()
