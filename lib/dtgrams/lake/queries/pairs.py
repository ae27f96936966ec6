"""The documents under study, translations included, and the pairs that they form."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import pair_name
from dtgrams.document import Document
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.store import Store
from dtgrams.syntax.trees import Parse

_SHARED = ("bucket", "id", "author", "domain", "language", "text")


@dataclass(frozen=True)
class Pair:
    """`sizes` has the number of documents in each domain. `fingerprint` changes when the documents do."""

    name: str
    sizes: dict[str, int]
    languages: list[str]
    fingerprint: str

    def weights_key(self, feature: str, idf: str, parsers: Mapping[str, str]) -> str:
        """A hash of all that the pair's TF-IDF vectors of one feature depend on."""
        used = [parsers.get(language) for language in self.languages] if feature_named(feature).needs_parse else []
        return digest(self.name, self.fingerprint, feature, idf, used)


@dataclass(frozen=True)
class LeftOut:
    """The pairs that lack a parser, each with its languages that have none, and the languages of no other pair."""

    pairs: dict[str, list[str]] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        return [f"{pair} is left out: there is no parser for {' or '.join(own)}" for pair, own in self.pairs.items()]


def translated_pair(source: str, target: str) -> str:
    """`en-de>en` sets English against German that was translated into English."""
    return f"{target}-{source}>{target}"


def left_out(folder: Folder) -> LeftOut:
    return LeftOut(**folder.state().left_out)


def studied(store: Store, without: LeftOut | None = None) -> DataFrame:
    """`selected`, without the pairs that the parse stage has left out."""
    documents, without = selected(store), without or left_out(store.folder)
    if not without.pairs:
        return documents
    kept = F.array_except("pairs", F.array(*map(F.lit, without.pairs)))
    is_background = (F.size("pairs") == 0) & ~F.col("language").isin(without.languages)
    return documents.where((F.size(kept) > 0) | is_background).withColumn("pairs", kept)


def selected(store: Store) -> DataFrame:
    """(bucket, id, author, domain, language, text, length, pairs). Background documents are in no pair."""
    documents = store.read("documents").select(*_SHARED, "length", "pairs")
    if not store.exists("translations"):
        return documents
    translations, pairs = store.read("translations"), F.col("pairs")
    for domain, pair in sorted(translations.select("domain", "pair").distinct().collect()):
        source, target = domain.split(">")
        is_other_side = (F.col("language") == target) & F.array_contains("pairs", pair_name(source, target))
        pairs = F.when(is_other_side, F.array_append(pairs, pair)).otherwise(pairs)
    translated = translations.select(*_SHARED, F.length("text").alias("length"), F.array("pair").alias("pairs"))
    return documents.withColumn("pairs", pairs).unionByName(translated)


def members(store: Store) -> DataFrame:
    """(pair, id, author, domain, language, train): the documents that each pair is evaluated on."""
    return store.read("samples").select("pair", F.explode("ids").alias("id"), "author", "domain", "language", "train")


def pairs_in(documents: DataFrame) -> list[Pair]:
    """`documents` has rows like those of `members`."""
    sides = documents.groupBy("pair", "domain", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    found = defaultdict(list)
    for pair, *side in sorted(sides.collect()):
        found[pair].append(side)
    return [
        Pair(name, {side[0]: side[2] for side in both}, sorted({side[1] for side in both}), digest(both))
        for name, both in found.items()
    ]


def parsers_in(store: Store) -> dict[str, str]:
    """The fingerprint of the parser behind each language's rows in `parses`."""
    return {row.language: row.parser for row in store.read("parses").select("language", "parser").distinct().collect()}


def with_parses(store: Store, documents: DataFrame) -> DataFrame:
    """Add the text and the columns of `parses` to rows that have a document's `id` and `author`."""
    near, wanted = store.buckets_of(documents), documents.select("id")
    # Each side is narrowed first, so that only the wanted texts and trees are shuffled.
    parses, texts = (
        table.where(near).join(wanted, "id", "left_semi") for table in (store.read("parses"), studied(store))
    )
    parsed = parses.drop("bucket", "author").join(texts.select("id", "text"), "id", "inner")
    return documents.join(parsed, "id", "inner")


def document_of(row: dict[str, Any]) -> Document:
    """From a row that `with_parses` gives."""
    return Document(row["text"], row["language"], row["author"], row["id"], Parse.from_row(row), parser=row["parser"])
