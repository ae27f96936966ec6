"""`dtgrams models`, which fetches, checks and trains parser models."""

from argparse import Namespace

from dtgrams.api.models import check_models, fetch_models, train_models, train_spark_nlp
from dtgrams.cli.session import spark_session
from dtgrams.config import SparkSettings
from dtgrams.errors import SettingsError
from dtgrams.progress import log


def fetch(arguments: Namespace) -> None:
    """Download the missing models, and print where each language's models are."""
    models, languages = fetch_models(_requested_languages(arguments), arguments.models, arguments.to)
    for language in languages:
        language_models = models.for_language(language)
        print(f"{language_models.label} for {language} are in {arguments.to or language_models.folder}")


def check(arguments: Namespace) -> None:
    """Print for each language how well dtgrams' faster way of running Stanza's models agrees with plain Stanza."""
    for result in check_models(_requested_languages(arguments), arguments.models, arguments.sample):
        print(f"{result.language}: {result.share:.2%} of {result.words:,} words agree in tag, head and relation")


def train(arguments: Namespace) -> None:
    """Train Stanza's or Spark NLP's models on a treebank, and print how to use them."""
    if arguments.parser == "stanza":
        if not arguments.dev:
            raise SettingsError("Stanza's trainers need --dev as well: a second treebank, for choosing checkpoints")
        language = train_models(arguments.language, arguments.train, arguments.dev, arguments.to, arguments.effort)
        options = f"--models {arguments.to}"
    else:
        if arguments.dev:
            log.info("Spark NLP's trainers have no checkpoints to choose from, so --dev is not read")
        with spark_session(arguments.session, SparkSettings(), parser="spark-nlp") as spark:
            language = train_spark_nlp(spark, arguments.language, arguments.train, arguments.to, arguments.effort)
        options = f"--set parser=spark-nlp --models {arguments.to}"
    print(f"models for {language} are in {arguments.to}; use them with {options}")


def _requested_languages(arguments: Namespace) -> list[str]:
    """Return the languages in the positional arguments, such as `en,de`, and in `--pairs`, such as `en-de,en-fr`."""
    languages = []
    for language_list in (*arguments.languages, arguments.pairs.replace("-", ",")):
        languages.extend(language_list.split(","))
    return [language for language in languages if language]
