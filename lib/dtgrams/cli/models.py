"""`dtgrams models`."""

import tomllib
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from dtgrams.corpus.language import language_code
from dtgrams.corpus.texts import read_corpus
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.syntax.agreement import REQUIRED, agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import with_languages

SAMPLE_TEXTS, SAMPLE_PARAGRAPH_CHARS = 50, 1_500


def fetch(arguments: Namespace) -> None:
    languages = _languages(arguments)
    if not languages:
        raise SettingsError("name the languages to fetch, as in `dtgrams models fetch en de`")
    models = Models.named(arguments.models).stage(languages)
    if arguments.to:
        models.copy(languages, Path(arguments.to))
    print(f"{models.label} for {', '.join(languages)} are in {arguments.to or models.folder}")


def check(arguments: Namespace) -> None:
    from dtgrams.syntax.stanza_parser import StanzaParser, load_pipeline, parse_plainly

    models, samples = Models.named(arguments.models), _samples(arguments.sample)
    languages = _languages(arguments) or [code for code in samples if arguments.sample or models.has(code)]
    if not languages:
        raise SettingsError("name the languages to check, as in `dtgrams models check en de`")
    if missing := [code for code in languages if code not in samples]:
        raise SettingsError(f"there is no sample in '{missing[0]}'; give texts in that language with --sample")
    models.stage(languages)
    differing = []
    for code in languages:
        plain = parse_plainly(load_pipeline(models, code, device="cpu"), samples[code])
        share = agreement(list(StanzaParser(models, code).parse(samples[code])), plain)
        print(
            f"{code}: {share:.2%} of {sum(len(each.words) for each in plain):,} words agree in tag, head and relation"
        )
        differing += [code] * (share < REQUIRED)
    if differing:
        raise DtgramsError(f"with {models.label}, agreement is below {REQUIRED:.1%} for {', '.join(differing)}")


def train(arguments: Namespace) -> None:
    from dtgrams.syntax.training import train_models

    if not 0 < arguments.effort <= 100:
        raise SettingsError("--effort must be above 0 and at most 100")
    language = language_code(arguments.language)
    train_models(language, arguments.train, arguments.dev, Path(arguments.to), arguments.effort)
    print(f"models for {language} are in {arguments.to}; use them with --models {arguments.to}")


def _languages(arguments: Namespace) -> list[str]:
    given = ",".join([*arguments.languages, arguments.pairs.replace("-", ",")]).split(",")
    return sorted({language_code(code) for code in given if code})


def _samples(path: str | None) -> dict[str, list[str]]:
    """Texts by language. Plain Stanza cannot bear a long text without punctuation, so long paragraphs are cut."""
    if path is None:
        return tomllib.loads((files("dtgrams.syntax") / "samples.toml").read_text(encoding="utf-8"))
    samples: dict[str, list[str]] = {}
    for document in with_languages(read_corpus(path)):
        paragraphs = (paragraph[:SAMPLE_PARAGRAPH_CHARS] for paragraph in document.text.split("\n\n")[:20])
        samples.setdefault(str(document.language), []).append("\n\n".join(paragraphs))
    return {code: texts[:SAMPLE_TEXTS] for code, texts in sorted(samples.items())}
