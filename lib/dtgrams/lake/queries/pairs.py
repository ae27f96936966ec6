"""Queries for the documents under study in a lake, where the pipeline keeps its results, and the pairs that they form.

A domain is one side of a comparison: a language such as `de`, or a translated language such as `de>en`. A pair is two
domains between which authors are attributed, such as `en-de`. A background document belongs to no pair, and only shows
what is usual in its language.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.config import pair_name
from dtgrams.document import Document
from dtgrams.encoder.states import EncoderStates
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.store import Store
from dtgrams.trees import Parse

# The columns that the tables `documents` and `translations` both have.
_COMMON_COLUMNS = ("bucket", "id", "author", "domain", "language", "text")


@dataclass(frozen=True)
class Pair:
    """A summary of the documents of one pair.

    Attributes:
        name: The pair's name, such as `en-de`.
        sizes: The number of documents in each domain.
        languages: The languages of the documents, sorted.
        fingerprint: A hash that changes when the set of documents does.
        domain_fingerprints: Such a hash for each domain.
    """

    name: str
    sizes: dict[str, int]
    languages: list[str]
    fingerprint: str
    domain_fingerprints: dict[str, str]

    def weights_key(self, feature: str, idf: str, train_domain: str, parsers: Mapping[str, str]) -> str:
        """Return a hash of all that a document's TF-IDF vector of one feature depends on, besides its own text.

        Args:
            feature: The name of the feature, the kind of pattern that is counted.
            idf: The setting `weight.idf`, which says whose documents give the document frequencies.
            train_domain: The domain that is trained on.
            parsers: The fingerprint of each language's parser, a hash of all that decides its parses.
        """
        used_parsers = []
        if feature_named(feature).needs_parse:
            used_parsers = [parsers.get(language) for language in self.languages]
        counted_documents = self.domain_fingerprints[train_domain] if idf == "training" else self.fingerprint
        return digest(self.name, counted_documents, feature, idf, used_parsers)


@dataclass(frozen=True)
class LeftOut:
    """The pairs and languages that the pipeline skips for want of a parser.

    Attributes:
        pairs: Each skipped pair, with those of its languages that have no parser.
        languages: The languages that occur only in skipped pairs, so that their background documents are skipped too.
    """

    pairs: dict[str, list[str]] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        """Return a message for the user about each skipped pair."""
        return [
            f"{pair} is left out: there is no parser for {' or '.join(languages)}"
            for pair, languages in self.pairs.items()
        ]


class _Side(NamedTuple):
    """The documents of one domain of a pair. `ids_hash` is the XOR of the hashes of their ids."""

    domain: str
    language: str
    documents: int
    ids_hash: int


def translated_pair(source: str, target: str) -> str:
    """Return the name of the pair that compares texts in `target` with texts translated into it from `source`.

    For example, `en-de>en` compares English with German that was translated into English.
    """
    return f"{target}-{source}>{target}"


def load_left_out(folder: Folder) -> LeftOut:
    """Return what the pipeline's parse stage last recorded as skipped."""
    return LeftOut(**folder.state().left_out)


def studied_documents(store: Store, without: LeftOut | None = None) -> DataFrame:
    """Return `documents_and_translations` without the pairs and languages that are skipped for want of a parser.

    `without` says what to skip. By default that is what the parse stage last recorded.
    """
    documents = documents_and_translations(store)
    if without is None:
        without = load_left_out(store.folder)
    if not without.pairs:
        return documents
    remaining_pairs = F.array_except("pairs", F.array(*[F.lit(pair) for pair in without.pairs]))
    is_needed_background = (F.size("pairs") == 0) & ~F.col("language").isin(without.languages)
    return documents.where((F.size(remaining_pairs) > 0) | is_needed_background).withColumn("pairs", remaining_pairs)


def documents_and_translations(store: Store) -> DataFrame:
    """Return the documents that the select stage chose, together with their translations.

    The columns are (bucket, id, author, domain, language, text, length, pairs). `pairs` lists the pairs that a document
    belongs to, and is empty for a background document. `bucket` is a hash of the author, on which tables are sorted.
    """
    documents = store.read("documents").select(*_COMMON_COLUMNS, "length", "pairs")
    if not store.exists("translations"):
        return documents
    translations = store.read("translations")
    # The English documents of `en-de` are also the untranslated side of `en-de>en`, so that pair is added to theirs.
    pairs = F.col("pairs")
    for domain, pair in sorted(translations.select("domain", "pair").distinct().collect()):
        source, target = domain.split(">")
        is_untranslated_side = (F.col("language") == target) & F.array_contains("pairs", pair_name(source, target))
        pairs = F.when(is_untranslated_side, F.array_append(pairs, pair)).otherwise(pairs)
    translated = translations.select(*_COMMON_COLUMNS, F.length("text").alias("length"), F.array("pair").alias("pairs"))
    return documents.withColumn("pairs", pairs).unionByName(translated)


def pair_members(store: Store) -> DataFrame:
    """Return a row (pair, id, author, domain, language, train) for each document that a pair is evaluated on.

    `train` is the domain whose document frequencies the document counts towards, or `both`.
    """
    return store.read("samples").select("pair", F.explode("ids").alias("id"), "author", "domain", "language", "train")


def summarise_pairs(documents: DataFrame) -> list[Pair]:
    """Return a summary of each pair, sorted by name, from rows that have `pair`, `id`, `domain` and `language`."""
    totals = documents.groupBy("pair", "domain", "language").agg(F.count("*"), F.bit_xor(F.xxhash64("id")))
    sides_by_pair = defaultdict(list)
    for name, domain, language, document_count, ids_hash in sorted(totals.collect()):
        sides_by_pair[name].append(_Side(domain, language, document_count, ids_hash))
    pairs = []
    for name, sides in sides_by_pair.items():
        sizes = {side.domain: side.documents for side in sides}
        languages = sorted({side.language for side in sides})
        domain_fingerprints = {side.domain: digest(side) for side in sides}
        pairs.append(Pair(name, sizes, languages, digest(sides), domain_fingerprints))
    return pairs


def stored_parsers(store: Store) -> dict[str, str]:
    """Return, for each language in the `parses` table, the fingerprint of the parser that made its rows."""
    rows = store.read("parses").select("language", "parser").distinct().collect()
    return {row.language: row.parser for row in rows}


def with_parses(store: Store, documents: DataFrame) -> DataFrame:
    """Add the text and the columns of `parses` to rows that have a document's `id` and `author`.

    Documents that have no parse are dropped.
    """
    # This condition skips most rows of other authors, so that the whole tables are not scanned.
    in_authors_buckets = store.near_authors(documents)
    wanted_ids = documents.select("id")
    # Both tables are narrowed before they are joined, so that only the wanted texts and trees are shuffled.
    parses = store.read("parses").where(in_authors_buckets).join(wanted_ids, "id", "left_semi")
    texts = studied_documents(store).where(in_authors_buckets).join(wanted_ids, "id", "left_semi")
    parsed_texts = parses.drop("bucket", "author").join(texts.select("id", "text"), "id", "inner")
    return documents.join(parsed_texts, "id", "inner")


def with_states(store: Store, documents: DataFrame) -> DataFrame:
    """Do as `with_parses` does, and add the encoder's states. Their columns are null for a document that has none."""
    states = store.of_authors(store.read("states"), documents).join(documents.select("id"), "id", "left_semi")
    return with_parses(store, documents).join(states.select("id", *EncoderStates.__struct_fields__), "id", "left")


def stored_encoder(store: Store) -> str | None:
    """Return the fingerprint of the encoder whose states are in use, or None if none are."""
    rows = store.read("states").select("encoder").take(1) if store.exists("states") else []
    return rows[0].encoder if rows else None


def document_of(row: dict[str, Any]) -> Document:
    """Return the parsed document in a row of `with_parses` or `with_states`."""
    states = EncoderStates(row["encoder"], row["tokens"], bytes(row["vector"])) if row.get("encoder") else None
    parse = Parse.from_row(row)
    return Document(row["text"], row["language"], row["author"], row["id"], parse, parser=row["parser"], states=states)
