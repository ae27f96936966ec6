"""The script that a researcher would write in place of `dtgrams explore`.

It draws three of that command's seven figures from Cosine Delta distances, and does not clean the texts. Its arguments
are the corpus folder and the output folder.
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib import pyplot
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import StandardScaler


def main() -> None:
    corpus = Path(sys.argv[1])
    out = Path(sys.argv[2])
    out.mkdir(exist_ok=True)
    files = sorted(corpus.rglob("*.txt"))
    names = [str(file.relative_to(corpus).with_suffix("")) for file in files]
    vectorizer = CountVectorizer(input="filename", token_pattern=r"\w+", max_features=300)
    counts = vectorizer.fit_transform(files).toarray()
    z_scores = StandardScaler().fit_transform(counts / counts.sum(axis=1, keepdims=True))
    distances = pdist(z_scores, "cosine")
    pd.DataFrame(squareform(distances), names, names).to_csv(out / "distances.csv")

    dendrogram(linkage(distances, "ward"), labels=names, orientation="left")
    pyplot.savefig(out / "dendrogram.svg")
    pyplot.figure()
    points = PCA(2).fit_transform(z_scores)
    pyplot.scatter(points[:, 0], points[:, 1])
    pyplot.savefig(out / "pca.svg")
    pyplot.matshow(squareform(distances))
    pyplot.savefig(out / "distances.svg")


if __name__ == "__main__":
    main()
