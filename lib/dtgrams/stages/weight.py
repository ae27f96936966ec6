"""`gram_counts` to `idf` and `tfidf`, by scikit-learn's default formula: raw counts, smoothed idf, unit length.

With `idf = "training"` a pair has two sets of vectors, one for each domain that may be trained on.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.ledger import Counts
from dtgrams.lake.tables import one_of
from dtgrams.stages.context import Outcome, Run
from dtgrams.stages.pairs import Pair, members, pairs_in
from dtgrams.stages.progress import Progress, ticking

BOTH = "both"
GRAMS_PER_CORE_AND_ROUND = 10_000_000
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
    for batch in _rounds(run, todo):
        with ticking(lambda: "weight: still at work"):
            if missing := [job for job in batch if job.key not in has_idf]:
                lake.append("idf", _idf(run, missing))
            if missing := [job for job in batch if job.key not in has_vectors]:
                lake.append("tfidf", _vectors(run, missing))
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
    """Gives the keys that remain. Whole partitions go, which rewrites no file."""
    held = run.lake.read(table).select("key", "pair", "feature").distinct().collect() if run.lake.exists(table) else []
    if stale := [f"{row.pair} {row.feature}" for row in held if row.key not in wanted]:
        run.lake.delete(table, one_of("concat(pair, ' ', feature)", stale))
    return {row.key for row in held} & wanted


def _rounds(run: Run, jobs: list[Job]) -> Iterator[list[Job]]:
    """Features differ a thousandfold in size, so rounds go by their numbers of grams."""
    if not jobs:
        return
    sizes = {row[0]: row[1] for row in _counted(run, jobs).groupBy("job").sum("size").collect()}
    progress, budget = Progress("weight", sum(sizes.values()), "counts"), run.cores * GRAMS_PER_CORE_AND_ROUND
    batch, size = [], 0
    for number, job in enumerate(jobs):
        batch.append(job)
        size += sizes.get(number, 0)
        if size >= budget or number == len(jobs) - 1:
            yield batch
            progress.add(size)
            batch, size = [], 0


def _documents(run: Run, jobs: list[Job]) -> DataFrame:
    pairs = {job.pair.name: job.pair.documents for job in jobs}
    documents = members(run.lake).where(F.col("pair").isin(list(pairs))).withColumn("document", F.xxhash64("id"))
    return F.broadcast(documents) if sum(pairs.values()) <= _BROADCAST_DOCUMENTS else documents


def _sets(run: Run, jobs: list[Job]) -> DataFrame:
    """Small numbers stand for names wherever there is a row for every gram."""
    rows = [
        {
            "job": number,
            "side": side,
            "key": job.key,
            "pair": job.pair.name,
            "feature": job.feature,
            "train": train,
            "size": size,
        }
        for number, job in enumerate(jobs)
        for side, (train, size) in enumerate(_corpora(run, job.pair).items())
    ]
    return F.broadcast(
        run.lake.frame(rows, "job int, side int, key string, pair string, feature string, train string, size long")
    )


def _counted(run: Run, jobs: list[Job]) -> DataFrame:
    """(job, side, document, size, grams, counts); `side` is the set whose frequencies the document adds to."""
    counts = run.lake.read("gram_counts").where(F.col("feature").isin(sorted({job.feature for job in jobs})))
    train = F.col("domain") if run.settings.weight.idf == "training" else F.lit(BOTH)
    rows = counts.join(_documents(run, jobs), "id", "inner").withColumn("train", train)
    rows = rows.join(_sets(run, jobs).drop("size"), ["pair", "feature", "train"], "inner")
    return rows.select("job", "side", "document", "size", "grams", "counts")


def _idf(run: Run, jobs: list[Job]) -> DataFrame:
    grams = _counted(run, jobs).select("job", "side", F.explode("grams").alias("gram"))
    spread = grams.groupBy("job", "side", "gram").agg(F.count("*").alias("documents"))
    idf = F.log((1 + F.col("size")) / (1 + F.col("documents"))) + 1
    return spread.join(_sets(run, jobs), ["job", "side"], "inner").withColumn("idf", idf)


def _vectors(run: Run, jobs: list[Job]) -> DataFrame:
    sets = _sets(run, jobs)
    idf = run.lake.read("idf").where(F.col("feature").isin(sorted({job.feature for job in jobs})))
    idf = idf.join(sets, ["pair", "feature", "train"], "inner").select("job", "side", "gram", "idf")
    grams = _counted(run, jobs).select("job", "document", "counts", F.posexplode("grams").alias("place", "gram"))
    grams = grams.select("job", "document", "gram", F.col("counts")[F.col("place")].alias("count"))
    # A gram that the training domain never has finds no idf, and so drops out before the length is taken.
    weighted = grams.join(idf, ["job", "gram"], "inner").withColumn("weight", F.col("count") * F.col("idf"))
    vectors = weighted.groupBy("job", "side", "document").agg(
        F.collect_list(F.struct("gram", "weight")).alias("entries"), F.sqrt(F.sum(F.col("weight") ** 2)).alias("length")
    )
    named = vectors.join(sets, ["job", "side"], "inner").join(_documents(run, jobs), ["pair", "document"], "inner")
    weights = F.transform("entries.weight", lambda weight: weight / F.col("length"))
    return named.select(
        "key",
        "pair",
        "feature",
        "train",
        "id",
        "author",
        F.col("entries.gram").alias("grams"),
        weights.alias("weights"),
    )
