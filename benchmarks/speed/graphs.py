"""Building all graphs and comparing every text with every profile, against an SVM on 2,500 character trigrams."""

from collections.abc import Iterator
from dataclasses import replace

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.speed.bench import Bench, Row, timed
from dtgrams import GraphClassifier, Parser, read_corpus


def measure(bench: Bench) -> Iterator[Row]:
    if bench.c10:
        parser = Parser("compact", "en", cache=str(bench.work / "parses"))
        known, unknown = (parser.transform(read_corpus(str(bench.c10 / side))) for side in ("C10train", "C10test"))
    else:
        english = [replace(each) for each in bench.documents if each.language == "en"]
        known, unknown = english[::2], english[1::2]
    authors = [each.author for each in known]
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), max_features=2_500, sublinear_tf=True)
    peer = make_pipeline(vectorizer, LinearSVC())
    theirs, _ = timed(lambda: peer.fit([each.text for each in known], authors).predict([each.text for each in unknown]))
    ours, scores = timed(lambda: GraphClassifier().fit(known, authors).scores(unknown))
    yield (
        f"{scores.size:,} graph comparisons",
        "a trigram SVM",
        f"{ours:.1f} s",
        f"{theirs:.1f} s",
        f"{ours / theirs:.2f}× as long",
    )
