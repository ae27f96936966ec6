"""Parse documents with Stanza, which runs in the executors' Python workers. The driver never loads a model.

The tuned parser is our own faster way to drive Stanza's networks. With models that our tests do not cover, it is first
compared with plain Stanza on a few passages, and plain Stanza parses if the two disagree. The result of this check is
kept in the lake, the pipeline's set of Delta tables and files.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.models import SharedModels, find_on_worker, share_through_lake
from dtgrams.engine.run import Run
from dtgrams.engine.workers import torch_device
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.files.state import ModelCheck
from dtgrams.lake.queries.pairs import documents_and_translations
from dtgrams.lake.tables import BY_NAME
from dtgrams.progress import log
from dtgrams.stages.parse.coverage import find_coverage
from dtgrams.syntax import self_check
from dtgrams.syntax.models import COMPACT_CHARS_PER_SECOND

DOCUMENTS_PER_BATCH = 200


def parse(run: Run, missing: DataFrame, texts: DataFrame, tasks: int) -> DataFrame:
    """Return the rows of `parses` for the `missing` documents. `texts` has their `id` and `text`."""
    # Partitioning by language means that a task loads few models.
    rows = missing.join(texts, "id", "inner").repartitionByRange(tasks, "language", "id")
    # A label describes the models for the table's readers, such as "Stanza 1.15.1, compact models".
    labels = {language: models.label for language, models in run.once(find_coverage).models.items()}
    use_tuned = run.once(_may_use_tuned_parser)
    parse_task = partial(_parse_task, shared=run.once(share_models), use_tuned=use_tuned, labels=labels)
    return map_rows(rows.sortWithinPartitions("language", "id"), parse_task, BY_NAME["parses"].schema)


def share_models(run: Run) -> dict[str, SharedModels]:
    """Make each language's models available to the workers, and return what a worker needs to find them."""
    shared = {}
    for language, models in run.once(find_coverage).models.items():
        shared[language] = share_through_lake(
            models, language, run.store.folder, to_other_machines=not run.on_one_machine
        )
    return shared


def check_models(run: Run) -> dict[str, ModelCheck]:
    """Return, for each language, how far the tuned parser agrees with plain Stanza, and how fast parsing will be.

    The results are kept in the lake's state, so each set of models is checked only once.
    """
    folder = run.store.folder
    checks = {}
    for language, shared in run.once(share_models).items():
        # The compact models, which come with dtgrams, are covered by our tests. A fingerprint is a hash of the models.
        if not self_check.needs_check(language, shared.fingerprint):
            checks[language] = ModelCheck(agreement=1.0, chars_per_second=COMPACT_CHARS_PER_SECOND)
            continue
        if shared.fingerprint not in folder.state().checked:
            log.info(f"parse: checking the tuned parser against plain Stanza on these '{language}' models")
            check = _check_on_a_worker(run, language, shared)
            run.store.update_state(checked=folder.state().checked | {shared.fingerprint: check})
        checks[language] = folder.state().checked[shared.fingerprint]
    return checks


def _may_use_tuned_parser(run: Run) -> dict[str, bool]:
    """Return, for each language, whether the tuned parser passed its check. A failure is logged as a warning."""
    models = run.once(find_coverage).models
    return {
        language: self_check.passes_check(check.agreement, models[language], language)
        for language, check in run.once(check_models).items()
    }


def _check_on_a_worker(run: Run, language: str, shared: SharedModels) -> ModelCheck:
    """Compare the tuned parser with plain Stanza on some of the lake's documents, in a single Spark task."""
    documents = (
        documents_and_translations(run.store)
        .where(F.col("language") == language)
        .orderBy("id")
        .limit(self_check.MAX_PASSAGES)
    )
    check_task = partial(_check_task, shared=shared)
    schema = "agreement double, chars_per_second double"
    [row] = map_rows(documents.select("text").repartition(1), check_task, schema).collect()
    return ModelCheck(*row)


def _parse_task(
    rows: Iterator[RowDict],
    shared: Mapping[str, SharedModels],
    use_tuned: Mapping[str, bool],
    labels: Mapping[str, str],
) -> Iterator[RowDict]:
    """Add the trees, and the label of the models, to rows that are sorted by language. The mappings are by language."""
    # This imports PyTorch, which the driver does without.
    from dtgrams.syntax.stanza_parser import load_parser

    for language, group in groupby(rows, itemgetter("language")):
        parser = load_parser(find_on_worker(shared[language]), language, torch_device())
        label = labels[language] if use_tuned[language] else f"{labels[language]}, not tuned"
        while batch := list(islice(group, DOCUMENTS_PER_BATCH)):
            parses = parser.parse([row["text"] for row in batch], use_tuned[language])
            for row, trees in zip(batch, parses, strict=True):
                yield row | vars(trees) | {"models": label}


def _check_task(rows: Iterator[RowDict], shared: SharedModels) -> Iterator[RowDict]:
    """Yield one row, with the tuned parser's agreement and the parsing speed on passages from these rows' texts."""
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(find_on_worker(shared), shared.language, torch_device())
    passages = self_check.sample_passages([row["text"] for row in rows])
    yield self_check.compare_parsers(parser, passages)._asdict()
