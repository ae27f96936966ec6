"""What a researcher would write in place of `dtgrams crossval --methods delta`: no intervals, no figures."""

import re
import sys
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import classification_report
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

WORDS, MOST = 3_000, 20

corpus = Path(sys.argv[1])
texts, authors, works = [], [], []
for file in sorted(corpus.rglob("*.txt")):
    words = re.findall(r"\w+", file.read_text(encoding="utf-8"))
    count = len(words) // WORDS
    starts = [step * count // min(count, MOST) * WORDS for step in range(min(count, MOST))]
    own = [words[start : start + WORDS] for start in starts] if count > 1 else [words]
    texts += map(" ".join, own)
    authors += [file.stem.split("_")[0] if file.parent == corpus else file.parent.name] * len(own)
    works += [str(file)] * len(own)
delta = make_pipeline(
    CountVectorizer(token_pattern=r"\w+", max_features=300),
    FunctionTransformer(lambda counts: counts.toarray()),
    *(Normalizer("l1"), StandardScaler(), Normalizer(), NearestCentroid()),
)
predicted = cross_val_predict(delta, texts, authors, groups=works, cv=StratifiedGroupKFold(5))
print(classification_report(authors, predicted, zero_division=0))
