"""`dtgrams models`."""

from argparse import Namespace

from dtgrams.api.models import check_models, fetch_models, train_models


def fetch(arguments: Namespace) -> None:
    models, languages = fetch_models(_languages(arguments), arguments.models, arguments.to)
    print(f"{models.label} for {', '.join(languages)} are in {arguments.to or models.folder}")


def check(arguments: Namespace) -> None:
    for result in check_models(_languages(arguments), arguments.models, arguments.sample):
        print(f"{result.language}: {result.share:.2%} of {result.words:,} words agree in tag, head and relation")


def train(arguments: Namespace) -> None:
    language = train_models(arguments.language, arguments.train, arguments.dev, arguments.to, arguments.effort)
    print(f"models for {language} are in {arguments.to}; use them with --models {arguments.to}")


def _languages(arguments: Namespace) -> list[str]:
    given = ",".join([*arguments.languages, arguments.pairs.replace("-", ",")]).split(",")
    return [language for language in given if language]
