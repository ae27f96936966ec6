"""`dtgrams models`."""

from argparse import Namespace

from dtgrams.api.models import check_models, fetch_models, train_models, train_spark_nlp
from dtgrams.cli.session import spark_session
from dtgrams.config import Spark
from dtgrams.errors import SettingsError
from dtgrams.progress import log


def fetch(arguments: Namespace) -> None:
    models, languages = fetch_models(_languages(arguments), arguments.models, arguments.to)
    for language in languages:
        own = models.of(language)
        print(f"{own.label} for {language} are in {arguments.to or own.folder}")


def check(arguments: Namespace) -> None:
    for result in check_models(_languages(arguments), arguments.models, arguments.sample):
        print(f"{result.language}: {result.share:.2%} of {result.words:,} words agree in tag, head and relation")


def train(arguments: Namespace) -> None:
    if arguments.parser == "stanza":
        if not arguments.dev:
            raise SettingsError("Stanza's trainers need --dev as well, to choose checkpoints by")
        language = train_models(arguments.language, arguments.train, arguments.dev, arguments.to, arguments.effort)
        print(f"models for {language} are in {arguments.to}; use them with --models {arguments.to}")
        return
    if arguments.dev:
        log.info("Spark NLP's trainers have no checkpoints to choose from, so --dev is not read")
    with spark_session(arguments.session, Spark(), parser="spark-nlp") as spark:
        language = train_spark_nlp(spark, arguments.language, arguments.train, arguments.to, arguments.effort)
    print(f"models for {language} are in {arguments.to}; use them with --set parser=spark-nlp --models {arguments.to}")


def _languages(arguments: Namespace) -> list[str]:
    given = ",".join([*arguments.languages, arguments.pairs.replace("-", ",")]).split(",")
    return [language for language in given if language]
