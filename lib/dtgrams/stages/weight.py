"""`gram_counts` to `idf` and `tfidf`, by scikit-learn's default formula: raw counts, smoothed idf, unit length.

With `idf = "training"` a pair has two sets of vectors, one for each domain that may be trained on.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import Progress, ticking
from dtgrams.engine.run import Outcome, Run
from dtgrams.features.ids import hash_of
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.pairs import Pair, members, pairs_in
from dtgrams.lake.tables import one_of

BOTH = "both"
GRAMS_PER_CORE_AND_ROUND = 10_000_000
GRAMS_PER_TASK = 3_000_000
_BROADCAST_DOCUMENTS = 500_000


class Job(NamedTuple):
    pair: Pair
    feature: str
    key: str


def depends_on(run: Run) -> object:
    return run.settings.counted, run.settings.weight.idf


def weights_key(pair: Pair, feature: str, idf: str, parsers: Mapping[str, str]) -> str:
    used = [parsers[language] for language in pair.languages] if feature_named(feature).needs_parse else []
    return digest(pair.name, pair.fingerprint, feature, idf, used)


def weight(run: Run) -> Outcome:
    lake, scope, parsers = run.lake, run.settings.weight.idf, run.parsers()
    jobs = [
        Job(pair, name, weights_key(pair, name, scope, parsers))
        for pair in pairs_in(lake)
        for name in run.settings.counted
    ]
    has_idf, has_vectors = (_drop_stale(run, table, {job.key for job in jobs}) for table in ("idf", "tfidf"))
    before = lake.read("tfidf").count() if has_vectors else 0
    todo = [job for job in jobs if job.key not in has_vectors & has_idf]
    for batch, partitions in _rounds(run, todo):
        with ticking(lambda: "weight: still at work"):
            if missing := [job for job in batch if job.key not in has_idf]:
                lake.append("idf", _idf(run, missing))
            if missing := [job for job in batch if job.key not in has_vectors]:
                lake.append("tfidf", _vectors(run, missing, partitions))
    total = lake.read("tfidf").count()
    return Outcome(
        _counts(run, [job for job in todo if job.key not in has_vectors], total - before), _counts(run, jobs, total)
    )


def _counts(run: Run, jobs: list[Job], written: int) -> Counts:
    read = sum(job.pair.documents * len(_corpora(run, job.pair)) for job in jobs)
    return Counts(written, {"no_weighted_gram": read - written} if read > written else {})


def _corpora(run: Run, pair: Pair) -> dict[str, int]:
    """The sets of documents that frequencies are taken from, with their sizes."""
    return pair.sizes if run.settings.weight.idf == "training" else {BOTH: pair.documents}


def _drop_stale(run: Run, table: str, wanted: set[str]) -> set[str]:
    """Gives the keys that remain."""
    held = run.lake.read(table).select("key", "pair", "feature").distinct().collect() if run.lake.exists(table) else []
    if stale := [f"{row.pair} {row.feature}" for row in held if row.key not in wanted]:
        run.lake.delete(table, one_of("concat(pair, ' ', feature)", stale))
    return {row.key for row in held} & wanted


def _rounds(run: Run, jobs: list[Job]) -> Iterator[tuple[list[Job], int]]:
    """Jobs, and the partitions that they need. Features differ a thousandfold, so rounds go by numbers of grams."""
    if not jobs:
        return
    sizes = Counter({row.key: row[1] for row in _counted(run, jobs).groupBy("key").sum("size").collect()})
    progress, cores = Progress("weight", sizes.total(), "counts"), run.cores
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += sizes[job.key]
        if size >= cores * GRAMS_PER_CORE_AND_ROUND or job is jobs[-1]:
            yield batch, cores * (1 + size // (cores * GRAMS_PER_TASK))
            progress.add(size)
            batch, size = [], 0


def _documents(run: Run, jobs: list[Job]) -> DataFrame:
    """A row for each document and job, with the set whose frequencies the document adds to.

    Where there is a row for every gram, Spark sorts and joins single numbers much faster than names. So each job,
    set and document gets a random number, and exclusive-or joins two of them into one.
    """
    train = F.col("domain") if run.settings.weight.idf == "training" else F.lit(BOTH)
    documents = members(run.lake).withColumn("train", train).join(_sets(run, jobs), ["pair", "train"], "inner")
    return documents.withColumn("document", F.xxhash64("id")).drop("documents")


def _broadcast_if_small(documents: DataFrame, jobs: list[Job]) -> DataFrame:
    return F.broadcast(documents) if sum(job.pair.documents for job in jobs) <= _BROADCAST_DOCUMENTS else documents


def _sets(run: Run, jobs: list[Job]) -> DataFrame:
    rows = [
        {"key": job.key, "pair": job.pair.name, "feature": job.feature, "train": train, "documents": size}
        | {"job": hash_of(job.key), "set": hash_of(job.key + train)}
        for job in jobs
        for train, size in _corpora(run, job.pair).items()
    ]
    schema = "key string, pair string, feature string, train string, documents long, job long, set long"
    return F.broadcast(run.lake.frame(rows, schema))


def _counted(run: Run, jobs: list[Job]) -> DataFrame:
    counts = run.lake.read("gram_counts").where(F.col("feature").isin(sorted({job.feature for job in jobs})))
    rows = counts.join(_broadcast_if_small(_documents(run, jobs), jobs), ["id", "feature"], "inner")
    return rows.select("key", "job", "set", "document", "size", "grams", "counts")


def _idf(run: Run, jobs: list[Job]) -> DataFrame:
    grams = _counted(run, jobs).select("set", F.explode("grams").alias("gram"))
    spread = grams.groupBy("gram", "set").count().join(_sets(run, jobs), "set", "inner")
    idf = F.log((1 + F.col("documents")) / (1 + F.col("count"))) + 1
    return spread.select("key", "pair", "feature", "train", "gram", F.col("count").alias("documents"), idf.alias("idf"))


def _vectors(run: Run, jobs: list[Job], partitions: int) -> DataFrame:
    sets, entry = _sets(run, jobs), F.col("gram").bitwiseXOR(F.col("job")).alias("entry")
    features, pairs = sorted({job.feature for job in jobs}), sorted({job.pair.name for job in jobs})
    idf = run.lake.read("idf").where(F.col("feature").isin(features) & F.col("pair").isin(pairs))
    idf = idf.join(sets, ["pair", "feature", "train"], "inner").select(entry, "set", "gram", "idf")
    grams = _counted(run, jobs).select("job", "document", "counts", F.posexplode("grams").alias("place", "gram"))
    grams = grams.select(entry, "document", F.col("counts")[F.col("place")].alias("count"))
    # A gram that the training domain never has finds no idf, and so drops out before the length is taken.
    idf, grams = (rows.repartition(partitions, "entry") for rows in (idf, grams))
    vector, weight = F.col("set").bitwiseXOR(F.col("document")).alias("vector"), F.col("count") * F.col("idf")
    weighted = grams.join(idf.hint("shuffle_hash"), "entry", "inner").select(vector, "gram", weight.alias("weight"))
    vectors = weighted.groupBy("vector").agg(
        F.collect_list(F.struct("gram", "weight")).alias("entries"),
        F.sqrt(F.sum(F.col("weight") * F.col("weight"))).alias("length"),
    )
    names = _documents(run, jobs).select("job", "id", "author", "document").join(sets, "job", "inner")
    named = vectors.join(_broadcast_if_small(names.select("*", vector), jobs), "vector", "inner")
    weights = F.transform("entries.weight", lambda each: each / F.col("length")).alias("weights")
    return named.select(
        "key", "pair", "feature", "train", "id", "author", F.col("entries.gram").alias("grams"), weights
    )
