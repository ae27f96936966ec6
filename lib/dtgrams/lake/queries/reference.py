"""Exporting the statistics of what is usual in each language, for `dtgrams attribute --background`.

These background statistics, also called a reference, are computed from the parsed documents of a lake, where the
pipeline keeps its results. They are aggregates, and hold no text and no name.
"""

from pathlib import Path

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.errors import DtgramsError
from dtgrams.evaluation.trials import BACKGROUND_DOCUMENTS
from dtgrams.lake.queries.pairs import document_of, with_states
from dtgrams.lake.store import Store
from dtgrams.methods.background.encoder_statistics import encoder_statistics_of, without_single_texts
from dtgrams.methods.background.learning import common_grams, learn_variation
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import MAX_BACKGROUND_TEXTS
from dtgrams.methods.background.statistics import MIN_AUTHORS, MIN_TEXTS, has_enough_texts, statistics_of
from dtgrams.output import writing_atomically
from dtgrams.progress import log

# The sample takes this many documents from one author before it goes on to the next. With one document by each, it
# could not show how an author's documents differ from one another.
_DOCUMENTS_PER_TURN = 4


def export_reference(store: Store, out: str) -> dict[str, int]:
    """Write the statistics of each language that has enough parsed documents to the JSON file `out`.

    The file also says how one author's documents vary, within a language and between languages. If the lake has an
    encoder's states, the file has their statistics too.

    Return the number of documents that were used for each language. Raise if no language has enough.
    """
    if not store.exists("parses"):
        raise DtgramsError("the lake has no parses yet; `dtgrams run --until parse` makes them")
    sample = _balanced_sample(store)
    languages = sorted(row.language for row in sample.select("language").distinct().collect())
    statistics = {}
    document_counts = {}
    used_documents = []
    for language in languages:
        rows = with_states(store, sample.where(F.col("language") == language).select("id", "author"))
        documents = [document_of(row.asDict()) for row in rows.orderBy("id").collect()]
        if has_enough_texts(documents):
            statistics[language] = statistics_of(documents)
            document_counts[language] = len(documents)
            used_documents += documents
        else:
            log.warning(f"'{language}' is left out: it has too few documents or authors")
    if not statistics:
        raise DtgramsError(f"no language in the lake has {MIN_TEXTS} parsed documents by {MIN_AUTHORS} authors")
    variation = learn_variation([(used_documents, 1)], common_grams(list(statistics.values())))
    encoder = None
    if all(document.states for document in used_documents):
        encoder = without_single_texts(encoder_statistics_of(used_documents))
    elif any(document.states for document in used_documents):
        log.warning("the encoder's statistics are left out, since some documents lack its states; run `dtgrams encode`")
    with writing_atomically(Path(out)) as draft:
        draft.write_bytes(BackgroundStatistics(statistics, variation, encoder).to_json())
    return document_counts


def _balanced_sample(store: Store) -> DataFrame:
    """Return the `id`, `author` and `language` of a limited number of parsed documents in each language.

    They are taken in turns, every author's first few documents before anyone's next few, so that no one author's style
    is mistaken for the language's. The authors have the same order in all languages. The limits are
    `BACKGROUND_DOCUMENTS` for each author, and `MAX_BACKGROUND_TEXTS` for each language.
    """
    # Translations are left out, since a machine translator's habits are not the language's.
    documents = store.read("documents").select("id", "author", "language").join(store.read("parses"), "id", "left_semi")
    rank_within_author = F.row_number().over(Window.partitionBy("language", "author").orderBy("id"))
    documents = documents.withColumn("rank", rank_within_author).where(F.col("rank") <= BACKGROUND_DOCUMENTS)
    turn = F.ceil(F.col("rank") / _DOCUMENTS_PER_TURN)
    rank_within_language = F.row_number().over(
        Window.partitionBy("language").orderBy(turn, F.sha2("author", 256), "id")
    )
    return documents.withColumn("place", rank_within_language).where(F.col("place") <= MAX_BACKGROUND_TEXTS)
