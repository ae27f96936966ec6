"""The encode stage: store a multilingual encoder's states for each parsed document, in the table `states`.

The stage runs only if the setting `encoder` names one. A row is kept for as long as the document's parse and the
encoder's fingerprint, a hash of its weights, stay the same, so no document is encoded twice.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import msgspec
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.encoder.models import EncoderFiles, encoder_label, find_encoder, installed_encoder
from dtgrams.engine.encoder import encode_on_worker
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed, Stage
from dtgrams.errors import import_extra
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.queries.pairs import document_of, with_parses
from dtgrams.lake.tables import BY_NAME

# This is the default encoder's speed on one core that has no instructions for 16-bit floats. With them it is faster.
WORDS_PER_SECOND = 2_000
WORDS_PER_TASK = 30 * WORDS_PER_SECOND
_DOCUMENTS_PER_BATCH = 100


def wanted(run: Run) -> DataFrame:
    """Return a row for each parsed document. Translations are left out, since they are compared within a language."""
    store = run.store
    parses = store.read("parses").join(store.read("documents"), "id", "left_semi")
    key = F.md5(F.concat("key", F.lit(_fingerprint(run))))
    size = F.aggregate("sentence_lengths", F.lit(0), lambda total, length: total + length)
    rows = parses.select(key.alias("key"), "id", "author", F.col("language").alias("kind"), size.alias("size"))
    return rows.where(F.lit(bool(run.settings.encoder)))


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `states` for some rows of `wanted`."""
    # The parses have a column `key` too.
    rows = with_parses(run.store, missing.select(F.col("key").alias("states_key"), "id", "author"))
    encode_task = partial(_encode_task, encoder=find_encoder(run.settings.encoder))
    return map_rows(rows.repartition(tasks), encode_task, BY_NAME["states"].schema)


def _encode_task(rows: Iterator[RowDict], encoder: EncoderFiles) -> Iterator[RowDict]:
    while batch := list(islice(rows, _DOCUMENTS_PER_BATCH)):
        documents = encode_on_worker([document_of(row) for row in batch], encoder)
        for row, document in zip(batch, documents, strict=True):
            assert document.states is not None
            yield row | msgspec.structs.asdict(document.states) | {"key": row["states_key"]}


def _fingerprint(run: Run) -> str:
    """Return the encoder's fingerprint. It is empty if there is none, or if a dry run has not downloaded it."""
    encoder = installed_encoder(run.settings.encoder) if run.settings.encoder else None
    return encoder.fingerprint if encoder else ""


def _check_and_download(run: Run) -> None:
    if run.settings.encoder:
        import_extra("transformers", "encoder")
        find = installed_encoder if run.dry_run else find_encoder
        find(run.settings.encoder)


STAGE = Stage(
    "encode",
    settings=("encoder",),
    reads=("documents", "parses"),
    writes=("states",),
    work=Keyed(
        wanted,
        compute,
        task_size=lambda run: WORDS_PER_TASK,
        together="id",
        verb="encode",
        unit="documents",
        size_per_second=WORDS_PER_SECOND,
    ),
    stamp=_fingerprint,
    tool=lambda run: encoder_label(run.settings.encoder),
    check=_check_and_download,
    optional=True,
)
