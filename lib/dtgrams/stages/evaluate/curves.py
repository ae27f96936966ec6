"""`curves`: every author of a pair attributed by the adapted method, among more candidates and from more text.

Authors are compared in blocks of at least the largest number of candidates, so the work grows as the authors do.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.evaluation.curves import ComparisonSpace, TextVector, accuracies, comparison_space
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, collect_rows, map_rows
from dtgrams.lake.queries.pairs import Pair, document_of, members, studied, with_parses
from dtgrams.lake.tables import BY_NAME
from dtgrams.methods.catalog import method_named
from dtgrams.stages.evaluate.fits import evaluated_pairs, used_parsers

DOCUMENTS_PER_TASK = 2_000
# Of the pair's own, for each domain, where nothing else shows what is usual.
OWN_DOCUMENTS = 200
_AT_ONCE = 100
_CURVES = BY_NAME["curves"].schema
_VECTORS = "key string, author string, domain string, place int, length int, vector binary"


@dataclass(frozen=True)
class Plan:
    """One pair's curves. `keys` has one for each block, and `languages` that of each domain."""

    pair: Pair
    keys: list[str]
    candidates: list[int]
    known: list[int]
    languages: dict[str, str]


def wanted(run: Run) -> DataFrame:
    rows = (
        {"key": key, "kind": plan.pair.name, "size": sum(plan.pair.sizes.values()) / len(plan.keys)}
        for plan in run.once(_plans)
        for key in plan.keys
    )
    return run.store.frame(rows, "key string, kind string, size double")


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    keys = {row.key for row in missing.select("key").collect()}
    plans = (plan for plan in run.once(_plans) if keys.intersection(plan.keys))
    return reduce(DataFrame.unionByName, (_curves(run, plan, keys.intersection(plan.keys), tasks) for plan in plans))


def _plans(run: Run) -> list[Plan]:
    protocol, store = run.settings.evaluate, run.store
    if not protocol.candidates:
        return []
    sides = (
        store.read("samples").groupBy("pair", "domain", "language").agg(F.count("*"), F.min(F.size("ids"))).collect()
    )
    others = studied(store).where(F.size("pairs") == 0).groupBy("domain").agg(F.bit_xor(F.xxhash64("id")))
    background: dict[str, int] = dict(others.collect())
    parsers, plans = run.once(used_parsers), []
    for pair in run.once(evaluated_pairs):
        _, domains, languages, authors, fewest = zip(*(side for side in sides if side.pair == pair.name), strict=True)
        candidates = sorted({min(count, *authors) for count in protocol.candidates})
        known = sorted({min(count, *fewest) for count in protocol.known})
        data = [pair.fingerprint, [parsers[code] for code in pair.languages], list(map(background.get, pair.sizes))]
        basis = digest(method_named("adapted").revision, pair.name, data, candidates, known)
        keys = [digest(basis, block) for block in range(min(authors) // candidates[-1])]
        plans.append(Plan(pair, keys, candidates, known, dict(zip(domains, languages, strict=True))))
    return plans


def _curves(run: Run, plan: Plan, keys: set[str], tasks: int) -> DataFrame:
    store, standard = run.store, _yardstick(run, plan)
    samples = store.read("samples").where(F.col("pair") == plan.pair.name)
    block = F.dense_rank().over(Window.partitionBy("pair").orderBy(F.sha2("author", 256))) % len(plan.keys)
    samples = samples.withColumn("block", F.array(*map(F.lit, plan.keys))[block]).where(F.col("block").isin(*keys))
    documents = samples.select("block", "author", "domain", F.posexplode("ids").alias("place", "id"))
    size = sum(plan.pair.sizes.values()) * len(keys) / len(plan.keys)
    rows = with_parses(store, documents).repartition(max(tasks, math.ceil(size / DOCUMENTS_PER_TASK)), "id")
    vectors = map_rows(rows, partial(_vectors, standard=standard), _VECTORS)
    # A document is known where its domain is trained on, and under test where the other is.
    sides = vectors.withColumn("train", F.explode(F.array(*map(F.lit, sorted(plan.languages)))))
    sides = sides.withColumn("is_test", F.col("train") != F.col("domain"))
    sides = sides.where(F.col("is_test") | (F.col("place") < plan.known[-1]))
    sides = sides.repartition(max(tasks, 4 * len(keys)), "key", "train")
    work = partial(_attribute, plan=plan, standard=standard)
    return map_rows(sides.sortWithinPartitions("key", "train", "is_test", "author", "place"), work, _CURVES)


def _yardstick(run: Run, plan: Plan) -> ComparisonSpace:
    def documents(rows: DataFrame) -> list:
        found = collect_rows(with_parses(run.store, rows.select("id", "author")))
        return [document_of(row) for row in sorted(found, key=itemgetter("id"))]

    own = members(run.store).where(F.col("pair") == plan.pair.name)
    own = own.withColumn("place", F.row_number().over(Window.partitionBy("domain").orderBy("id")))
    others = studied(run.store).where((F.size("pairs") == 0) & F.col("domain").isin(*plan.languages))
    parsers = {language: run.once(used_parsers)[language] for language in plan.pair.languages}
    return comparison_space(documents(others), parsers, lambda: documents(own.where(F.col("place") <= OWN_DOCUMENTS)))


def _vectors(rows: Iterator[RowDict], standard: ComparisonSpace) -> Iterator[RowDict]:
    while batch := list(islice(rows, _AT_ONCE)):
        for row, vector in zip(batch, standard.vectors(list(map(document_of, batch))), strict=True):
            yield row | {"key": row["block"], "length": len(row["text"]), "vector": vector.tobytes()}


def _attribute(rows: Iterator[RowDict], plan: Plan, standard: ComparisonSpace) -> Iterator[RowDict]:
    for (key, train), own in groupby(rows, itemgetter("key", "train")):
        [test] = plan.languages.keys() - {train}
        shared = {"key": key, "pair": plan.pair.name, "train": train, "test": test, "statistics": standard.source}
        texts = (
            TextVector(row["author"], row["is_test"], row["length"], np.frombuffer(row["vector"], "f4")) for row in own
        )
        for point in accuracies(texts, standard.others.get(plan.languages[test]), plan.candidates, plan.known):
            yield shared | point._asdict()


WORK = Keyed(wanted, compute, lambda run: DOCUMENTS_PER_TASK, together="key", verb="rank", unit="blocks of authors")
