"""Which languages are parsed, and which pairs are left out for want of a parser."""

from collections import defaultdict
from typing import Any, NamedTuple

from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.errors import LanguageError
from dtgrams.lake.queries.pairs import LeftOut, selected
from dtgrams.progress import log
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.stages.parse.pinning import pinned_models
from dtgrams.syntax.models import Models


class Coverage(NamedTuple):
    """`models` has those of each language that is parsed."""

    models: dict[str, Any]
    left_out: LeftOut


def models_of(settings: Settings) -> Models | SavedModels:
    return (SavedModels if settings.parser == "spark-nlp" else Models).named(settings.models)


def coverage(run: Run) -> Coverage:
    """Downloads official models, except in a dry run. Raises if no pair can be parsed."""
    pairs: dict[str, set[str]] = defaultdict(set)
    for pair, language in selected(run.store).select(F.explode("pairs"), "language").distinct().collect():
        pairs[pair].add(language)
    languages, models, lacking = set[str]().union(*pairs.values()), {}, {}
    for language in sorted(languages):
        try:
            models[language] = _staged(run, language)
        except LanguageError as error:
            lacking[language] = error
    # The update is done. The flag is part of the stage's stamp, so leaving it set would rerun the stage.
    run.update_models = False
    left_out = {pair: sorted(own & lacking.keys()) for pair, own in sorted(pairs.items()) if own & lacking.keys()}
    if lacking and len(left_out) == len(pairs):
        raise lacking[min(lacking)]
    for cause in lacking.values():
        log.warning(f"parse: {cause}")
    needed = {language for pair, own in pairs.items() if pair not in left_out for language in own}
    return Coverage(
        {language: models[language] for language in sorted(needed)}, LeftOut(left_out, sorted(languages - needed))
    )


def _staged(run: Run, language: str) -> Models | SavedModels:
    models = models_of(run.settings)
    if isinstance(models, SavedModels):
        return models.stage([language])
    if run.dry_run and models.of(language).are_downloaded:
        return models.of(language)
    return pinned_models(run, models.of(language), language)
