"""Parsing in the executors' Python workers. The driver never loads a model."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.models import SharedModels, fetch, share
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.workers import torch_device
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.files.state import ModelCheck
from dtgrams.lake.queries.pairs import selected
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.parse.coverage import coverage
from dtgrams.syntax import self_check
from dtgrams.syntax.models import COMPACT_SPEED

DOCUMENTS_AT_ONCE = 200


def parse(run: Run, missing: DataFrame, texts: DataFrame, tasks: int) -> DataFrame:
    # By language, so that a task loads few models.
    rows = missing.join(texts, "id", "inner").repartitionByRange(tasks, "language", "id")
    models = run.once(coverage).models
    tuned, labels = run.once(_tuned), {language: own.label for language, own in models.items()}
    task = partial(_parse, shared=run.once(shared_models), tuned=tuned, labels=labels)
    return map_rows(rows.sortWithinPartitions("language", "id"), task, BY_NAME["parses"].schema)


def shared_models(run: Run) -> dict[str, SharedModels]:
    models = run.once(coverage).models
    return {code: share(own, code, run.store.folder, not run.on_one_machine) for code, own in models.items()}


def checks(run: Run) -> dict[str, ModelCheck]:
    """For each language, how the tuned parser does with its models. New models are checked once, in one task."""
    folder, results = run.store.folder, {}
    for language, shared in run.once(shared_models).items():
        if not self_check.needs_check(language, shared.fingerprint):
            results[language] = ModelCheck(1.0, COMPACT_SPEED)
            continue
        if shared.fingerprint not in folder.state().checked:
            log.info(f"parse: checking the tuned parser against plain Stanza on these '{language}' models")
            own = selected(run.store).where(F.col("language") == language).orderBy("id").limit(self_check.PASSAGES)
            task, schema = partial(_check, shared=shared), "agreement double, chars_per_second double"
            [result] = map_rows(own.select("text").repartition(1), task, schema).collect()
            run.store.update_state(checked=folder.state().checked | {shared.fingerprint: ModelCheck(*result)})
        results[language] = folder.state().checked[shared.fingerprint]
    return results


def _parse(
    rows: Iterator[RowDict], shared: Mapping[str, SharedModels], tuned: Mapping[str, bool], labels: Mapping[str, str]
) -> Iterator[RowDict]:
    from dtgrams.syntax.stanza_parser import load_parser

    for language, group in groupby(rows, itemgetter("language")):
        parser = load_parser(fetch(shared[language]), language, torch_device())
        made_by = {"models": labels[language] if tuned[language] else f"{labels[language]}, not tuned"}
        while batch := list(islice(group, DOCUMENTS_AT_ONCE)):
            for row, trees in zip(batch, parser.parse([row["text"] for row in batch], tuned[language]), strict=True):
                yield row | vars(trees) | made_by


def _tuned(run: Run) -> dict[str, bool]:
    """For each language, whether the tuned parser may be used."""
    models = run.once(coverage).models
    return {
        language: self_check.may_be_tuned(check.agreement, models[language], language)
        for language, check in run.once(checks).items()
    }


def _check(rows: Iterator[RowDict], shared: SharedModels) -> Iterator[RowDict]:
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(fetch(shared), shared.language, torch_device())
    yield self_check.compare_paths(parser, self_check.passages_of([row["text"] for row in rows]))._asdict()
