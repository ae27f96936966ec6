"""The script that a researcher would write in place of `dtgrams crossval --methods delta`.

It cross-validates Cosine Delta with folds by work, without intervals or figures. Its argument is the corpus folder.
"""

import re
import sys
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import classification_report
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

SAMPLE_WORDS = 3_000
MAX_SAMPLES_PER_WORK = 20


def cut_into_samples(text: str) -> list[str]:
    """Return evenly spaced samples of a long text, or a short text whole."""
    words = re.findall(r"\w+", text)
    available = len(words) // SAMPLE_WORDS
    if available < 2:
        return [" ".join(words)]
    count = min(available, MAX_SAMPLES_PER_WORK)
    starts = [index * available // count * SAMPLE_WORDS for index in range(count)]
    return [" ".join(words[start : start + SAMPLE_WORDS]) for start in starts]


def main() -> None:
    corpus = Path(sys.argv[1])
    samples = []
    authors = []
    works = []
    for file in sorted(corpus.rglob("*.txt")):
        # A file is either Author_title.txt or Author/title.txt.
        author = file.stem.split("_")[0] if file.parent == corpus else file.parent.name
        for sample in cut_into_samples(file.read_text(encoding="utf-8")):
            samples.append(sample)
            authors.append(author)
            works.append(str(file))
    cosine_delta = make_pipeline(
        CountVectorizer(token_pattern=r"\w+", max_features=300),
        FunctionTransformer(lambda counts: counts.toarray()),
        Normalizer("l1"),
        StandardScaler(),
        Normalizer(),
        NearestCentroid(),
    )
    predicted = cross_val_predict(cosine_delta, samples, authors, groups=works, cv=StratifiedGroupKFold(5))
    print(classification_report(authors, predicted, zero_division=0))


if __name__ == "__main__":
    main()
