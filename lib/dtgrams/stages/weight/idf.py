"""`idf`: for each pair, training side and stored feature, how many of that side's documents have each gram."""

from collections import defaultdict

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.arrow import Row
from dtgrams.lake.pairs import members, parsers_in
from dtgrams.lake.store import one_of

# Documents times features.
WORK_PER_TASK = 50_000
CORPUS = ("pair", "train", "feature")
CORPORA = "key string, pair string, train string, feature string, layer string, size long"


def corpora(run: Run) -> list[Row]:
    """A row of `CORPORA` for each set of document frequencies. `size` is the number of its documents.

    The key changes with the training side's documents, and with the parser of either side.
    """
    sides = members(run.store).groupBy("pair", "train", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    languages, parts = defaultdict(set), defaultdict(list)
    for pair, train, language, size, fingerprint in sorted(sides.collect()):
        languages[pair].add(language)
        parts[pair, train].append((size, fingerprint))
    parsers, rows = parsers_in(run.store), []
    for (pair, train), documents in parts.items():
        size = sum(size for size, _ in documents)
        for feature in map(feature_named, run.settings.store.features):
            used = [parsers.get(language) for language in sorted(languages[pair]) if feature.needs_parse]
            key = digest(pair, train, feature.name, documents, used)
            rows.append(
                {
                    "key": key,
                    "pair": pair,
                    "train": train,
                    "feature": feature.name,
                    "layer": feature.layer,
                    "size": size,
                }
            )
    return rows


def wanted(run: Run) -> DataFrame:
    return run.store.frame(run.once(corpora), CORPORA).withColumn("kind", F.col("pair"))


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    store, missing = run.store, F.broadcast(missing.select("key", *CORPUS, "size"))
    documents = members(store).select("id", "pair", "train")
    documents = documents.join(missing, ["pair", "train"], "left_semi")
    counts = store.read("gram_counts").where(one_of("feature", run.settings.store.features))
    frequencies = counts.join(documents, "id", "inner").groupBy(*CORPUS, "gram").agg(F.count("*").alias("documents"))
    # scikit-learn's smoothed formula, which `features.tfidf` also uses.
    idf = F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1
    return frequencies.join(missing, list(CORPUS), "inner").withColumn("idf", idf).repartition(*CORPUS)


WORK = Keyed(wanted, compute, lambda run: WORK_PER_TASK, together="key", verb="store", unit="idf vectors")
