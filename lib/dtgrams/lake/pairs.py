"""The documents under study, translations included, and the pairs that they form."""

from collections import defaultdict
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import pair_name
from dtgrams.hashing import digest
from dtgrams.lake.tables import Lake


@dataclass(frozen=True)
class Pair:
    """`sizes` has the number of documents in each domain. `fingerprint` changes when the documents do."""

    name: str
    sizes: dict[str, int]
    languages: list[str]
    fingerprint: str

    @property
    def documents(self) -> int:
        return sum(self.sizes.values())


def translated_pair(source: str, target: str) -> str:
    """`en-de>en` sets English against German that was translated into English."""
    return f"{target}-{source}>{target}"


def studied(lake: Lake) -> DataFrame:
    """(id, author, domain, language, pairs, text). Background documents are in no pair."""
    documents = lake.read("documents").select("id", "author", "domain", "language", "pairs", "text")
    if not lake.exists("translations"):
        return documents
    translations, pairs = lake.read("translations"), F.col("pairs")
    for domain, pair in sorted(translations.select("domain", "pair").distinct().collect()):
        source, target = domain.split(">")
        is_other_side = (F.col("language") == target) & F.array_contains("pairs", pair_name(source, target))
        pairs = F.when(is_other_side, F.array_append(pairs, pair)).otherwise(pairs)
    translated = translations.select("id", "author", "domain", "language", F.array("pair").alias("pairs"), "text")
    return documents.withColumn("pairs", pairs).unionByName(translated)


def members(lake: Lake) -> DataFrame:
    """(pair, id, author, domain, language): a row for each pair that a document is in."""
    return studied(lake).select(F.explode("pairs").alias("pair"), "id", "author", "domain", "language")


def pairs_in(lake: Lake) -> list[Pair]:
    sides = members(lake).groupBy("pair", "domain", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    found = defaultdict(list)
    for pair, *side in sorted(sides.collect()):
        found[pair].append(side)
    return [
        Pair(name, {side[0]: side[2] for side in both}, sorted({side[1] for side in both}), digest(both))
        for name, both in found.items()
    ]


def parsed(lake: Lake) -> DataFrame:
    """`parses` with each document's text."""
    return lake.read("parses").join(studied(lake).select("id", "text"), "id", "inner")
