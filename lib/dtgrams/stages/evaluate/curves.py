"""Fill the `curves` table: accuracy by number of candidate authors and number of known documents by each.

The method is the one named `adapted`, which gives a text to the author whose mean vector is nearest. Its vectors
measure a text against what is usual in its language, learnt from background documents by other people if possible.
Across languages it has all that the settings `encoder` and `with_subject` add.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared. Every author of a pair is attributed in both directions, known from one domain and tested in the other. The
authors are split into blocks that are at least as large as the largest number of candidates, and are compared only
within their block. So the work grows linearly with the number of authors, and not with its square.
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

from dtgrams.document import Document
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.evaluation.curves import ComparisonSpace, TextVector, accuracies, comparison_space
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, collect_rows, map_rows
from dtgrams.lake.queries.pairs import Pair, document_of, pair_members, studied_documents, with_parses, with_states
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.methods.background.adapted_space import EncoderUse
from dtgrams.methods.catalog import ADAPTED, with_encoder_variants
from dtgrams.stages.evaluate.fits import encoder_fingerprint, evaluated_pairs, parser_fingerprints

DOCUMENTS_PER_TASK = 2_000
# If neither background documents nor the statistics shipped with dtgrams show what is usual in a domain, it is learnt
# from this many of the pair's own documents in that domain.
FALLBACK_DOCUMENTS_PER_DOMAIN = 200
_DOCUMENTS_PER_BATCH = 100
# A block is two pieces of work, one for each direction. With two partitions for each piece, few pieces share one.
_PARTITIONS_PER_BLOCK = 4
# `key` names the author's block, and `ordinal` numbers an author's documents in a domain from 0.
_VECTOR_SCHEMA = "key string, author string, domain string, ordinal int, length int, vector binary"


@dataclass(frozen=True)
class CurvePlan:
    """What to compute for one pair.

    Attributes:
        block_keys: For each block of authors, a hash of all that its rows depend on.
        candidates: The numbers of candidates to try, in ascending order.
        known: The numbers of known documents for each candidate to try, in ascending order.
        languages: The language of each of the pair's two domains.
        model: The method's name, which says whether it uses the encoder and the subject.
        encoder: The encoder that it uses, if any.
    """

    pair: Pair
    block_keys: list[str]
    candidates: list[int]
    known: list[int]
    languages: dict[str, str]
    model: str
    encoder: EncoderUse | None

    @property
    def document_count(self) -> int:
        return sum(self.pair.sizes.values())

    def with_content(self, store: Store, documents: DataFrame) -> DataFrame:
        """Add all that the method reads to rows that have a document's `id` and `author`."""
        return with_states(store, documents) if self.encoder else with_parses(store, documents)


def wanted(run: Run) -> DataFrame:
    """Return a row for each block of authors that the lake should have curves for. `size` counts its documents."""
    rows = []
    for plan in run.once(_plan_curves):
        documents_per_block = plan.document_count / len(plan.block_keys)
        rows += [{"key": key, "kind": plan.pair.name, "size": documents_per_block} for key in plan.block_keys]
    return run.store.frame(rows, "key string, kind string, size double")


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `curves` for some rows of `wanted`."""
    missing_keys = {row.key for row in missing.select("key").collect()}
    results = []
    for plan in run.once(_plan_curves):
        if block_keys := missing_keys.intersection(plan.block_keys):
            space = _build_space(run, plan)
            vectors = _document_vectors(run.store, plan, block_keys, space, tasks)
            partitions = max(tasks, _PARTITIONS_PER_BLOCK * len(block_keys))
            results.append(_attribute_blocks(vectors, plan, space, partitions))
    return reduce(DataFrame.unionByName, results)


def _plan_curves(run: Run) -> list[CurvePlan]:
    """Return a plan for each pair, or none if the setting `evaluate.candidates` is empty."""
    protocol = run.settings.evaluate
    if not protocol.candidates:
        return []
    # `samples` has a row for each pair, domain and author, with the `ids` of that author's documents.
    samples = run.store.read("samples").groupBy("pair", "domain", "language")
    all_sides = samples.agg(F.count("*").alias("authors"), F.min(F.size("ids")).alias("min_documents")).collect()
    # Background documents are those in no pair. The XOR of their ids' hashes changes when the set of them does.
    background = (
        studied_documents(run.store).where(F.size("pairs") == 0).groupBy("domain").agg(F.bit_xor(F.xxhash64("id")))
    )
    background_hashes: dict[str, int] = dict(background.collect())
    # A fingerprint is a hash that identifies a language's parser, or a pair's set of documents.
    parsers = run.once(parser_fingerprints)

    plans = []
    for pair in run.once(evaluated_pairs):
        sides = [side for side in all_sides if side.pair == pair.name]
        author_count = min(side.authors for side in sides)
        min_documents = min(side.min_documents for side in sides)
        # The settings may ask for more candidates or known documents than the pair has.
        candidates = sorted({min(count, author_count) for count in protocol.candidates})
        known = sorted({min(count, min_documents) for count in protocol.known})
        data = [
            pair.fingerprint,
            [parsers[language] for language in pair.languages],
            [background_hashes.get(domain) for domain in pair.sizes],
        ]
        fingerprint = run.once(encoder_fingerprint) if len(pair.languages) > 1 else None
        method, *_ = with_encoder_variants(ADAPTED, fingerprint, run.settings.with_subject)
        encoder = EncoderUse(fingerprint, method.with_subject) if fingerprint else None
        basis = digest(method.revision, pair.name, data, candidates, known, encoder)
        block_keys = [digest(basis, block) for block in range(author_count // candidates[-1])]
        languages = {side.domain: side.language for side in sides}
        plans.append(CurvePlan(pair, block_keys, candidates, known, languages, method.name, encoder))
    return plans


def _build_space(run: Run, plan: CurvePlan) -> ComparisonSpace:
    """Build the vector space in which the pair's documents are compared, from what is usual in its two domains."""
    store = run.store
    pair_documents = pair_members(store).where(F.col("pair") == plan.pair.name)
    ranked = pair_documents.withColumn("rank", F.row_number().over(Window.partitionBy("domain").orderBy("id")))
    background = studied_documents(store).where((F.size("pairs") == 0) & F.col("domain").isin(*plan.languages))
    parsers = {language: run.once(parser_fingerprints)[language] for language in plan.pair.languages}

    def collect_fallback() -> list[Document]:
        return _collect_documents(store, plan, ranked.where(F.col("rank") <= FALLBACK_DOCUMENTS_PER_DOMAIN))

    return comparison_space(_collect_documents(store, plan, background), parsers, collect_fallback, plan.encoder)


def _collect_documents(store: Store, plan: CurvePlan, rows: DataFrame) -> list[Document]:
    """Bring the parsed documents that have these rows' ids to the driver, in the order of their ids."""
    parsed = collect_rows(plan.with_content(store, rows.select("id", "author")))
    return [document_of(row) for row in sorted(parsed, key=itemgetter("id"))]


def _document_vectors(
    store: Store, plan: CurvePlan, block_keys: set[str], space: ComparisonSpace, tasks: int
) -> DataFrame:
    """Return a row of `_VECTOR_SCHEMA` for each document of the authors in these blocks."""
    samples = store.read("samples").where(F.col("pair") == plan.pair.name)
    # The authors are dealt to the blocks in turn, in the order of a hash of their name.
    author_number = F.dense_rank().over(Window.partitionBy("pair").orderBy(F.sha2("author", 256)))
    block_key = F.array(*(F.lit(key) for key in plan.block_keys))[author_number % len(plan.block_keys)]
    samples = samples.withColumn("block", block_key).where(F.col("block").isin(*block_keys))
    documents = samples.select("block", "author", "domain", F.posexplode("ids").alias("ordinal", "id"))

    expected_documents = plan.document_count * len(block_keys) / len(plan.block_keys)
    partitions = max(tasks, math.ceil(expected_documents / DOCUMENTS_PER_TASK))
    rows = plan.with_content(store, documents).repartition(partitions, "id")
    return map_rows(rows, partial(_vectorise_task, space=space), _VECTOR_SCHEMA)


def _attribute_blocks(vectors: DataFrame, plan: CurvePlan, space: ComparisonSpace, partitions: int) -> DataFrame:
    """Return the rows of `curves` for the blocks whose document vectors are given."""
    # Each document is used twice: as a known text when its domain is trained on, and as a test text when the other is.
    domains = F.array(*(F.lit(domain) for domain in sorted(plan.languages)))
    rows = vectors.withColumn("train", F.explode(domains))
    rows = rows.withColumn("is_test", F.col("train") != F.col("domain"))
    rows = rows.where(F.col("is_test") | (F.col("ordinal") < plan.known[-1]))
    # `accuracies` streams through a block, and needs all known texts before the test texts, each grouped by author.
    rows = rows.repartition(partitions, "key", "train").sortWithinPartitions(
        "key", "train", "is_test", "author", "ordinal"
    )
    return map_rows(rows, partial(_attribute_task, plan=plan, space=space), BY_NAME["curves"].schema)


def _vectorise_task(rows: Iterator[RowDict], space: ComparisonSpace) -> Iterator[RowDict]:
    """Add each document's `vector`, as the bytes of 32-bit floats, its `length`, and its block's `key`."""
    while batch := list(islice(rows, _DOCUMENTS_PER_BATCH)):
        vectors = space.vectors([document_of(row) for row in batch])
        for row, vector in zip(batch, vectors, strict=True):
            yield row | {"key": row["block"], "length": len(row["text"]), "vector": vector.tobytes()}


def _attribute_task(rows: Iterator[RowDict], plan: CurvePlan, space: ComparisonSpace) -> Iterator[RowDict]:
    """Yield each author's accuracies, for each block and direction in a partition of sorted vectors."""
    for (block_key, train), block_rows in groupby(rows, itemgetter("key", "train")):
        [test] = plan.languages.keys() - {train}
        # `statistics` records which source showed what is usual in the two domains.
        labels = {"key": block_key, "pair": plan.pair.name, "train": train, "test": test, "statistics": space.source}
        texts = (
            TextVector(row["author"], row["is_test"], row["length"], np.frombuffer(row["vector"], np.float32))
            for row in block_rows
        )
        background_mean = space.background_means.get(plan.languages[test])
        for point in accuracies(texts, background_mean, plan.candidates, plan.known):
            yield labels | point._asdict() | {"model": plan.model}


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(
    wanted, compute, task_size=lambda run: DOCUMENTS_PER_TASK, together="key", verb="rank", unit="blocks of authors"
)
