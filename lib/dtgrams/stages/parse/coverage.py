"""Find the parser models for each language of the lake, and the pairs that must be left out for lack of a parser.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared. It can be evaluated only if all of its languages can be parsed.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.errors import LanguageError
from dtgrams.lake.queries.pairs import LeftOut, documents_and_translations
from dtgrams.progress import log
from dtgrams.spark_nlp.models import SavedModels
from dtgrams.stages.parse.pinning import pinned_models
from dtgrams.syntax.models import Models


class Coverage(NamedTuple):
    """What can be parsed.

    Attributes:
        models: Stanza's `Models` or Spark NLP's `SavedModels` for each language that is to be parsed.
        left_out: The pairs that lack a parser, and the languages that only those pairs have.
    """

    models: dict[str, Any]
    left_out: LeftOut


def configured_models(settings: Settings) -> Models | SavedModels:
    """Return the models that the settings name, for Spark NLP or for Stanza. Nothing is downloaded or loaded."""
    if settings.parser == "spark-nlp":
        return SavedModels.named(settings.models)
    return Models.named(settings.models)


def find_coverage(run: Run) -> Coverage:
    """Get the models for every language of the selected pairs, downloading Stanza's unless this is a dry run.

    Raise `LanguageError` if every pair has a language without a parser.
    """
    languages_by_pair: dict[str, set[str]] = defaultdict(set)
    for pair, language in (
        documents_and_translations(run.store).select(F.explode("pairs"), "language").distinct().collect()
    ):
        languages_by_pair[pair].add(language)
    all_languages = set[str]().union(*languages_by_pair.values())

    models = {}
    errors = {}
    for language in sorted(all_languages):
        try:
            models[language] = _prepare_models(run, language)
        except LanguageError as error:
            errors[language] = error
    # Any download for `--update-models` is now done. The parse stage records this flag among the things that it depends
    # on, so if it stayed set, the next run would see a change and repeat the stage.
    run.update_models = False

    lacking_by_pair = {}
    needed: set[str] = set()
    for pair, languages in sorted(languages_by_pair.items()):
        if lacking := languages & errors.keys():
            lacking_by_pair[pair] = sorted(lacking)
        else:
            needed |= languages
    if errors and len(lacking_by_pair) == len(languages_by_pair):
        raise errors[min(errors)]
    for cause in errors.values():
        log.warning(f"parse: {cause}")
    needed_models = {language: models[language] for language in sorted(needed)}
    return Coverage(needed_models, LeftOut(lacking_by_pair, sorted(all_languages - needed)))


def _prepare_models(run: Run, language: str) -> Models | SavedModels:
    """Return the models for one language, ready to parse with. Raise `LanguageError` if there are none."""
    models = configured_models(run.settings)
    if isinstance(models, SavedModels):
        return models.ensure_available([language])
    language_models = models.for_language(language)
    if run.dry_run and language_models.are_official:
        # These models come from Stanza's site. A dry run fetches nothing, and assumes that the download would work.
        return language_models
    # The lake keeps a copy of downloaded models, and goes on using it even if newer ones are published.
    return pinned_models(run, language_models, language)
