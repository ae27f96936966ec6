"""Fetching, checking and training parser models.

The compact models come with dtgrams, and the official ones are Stanza's, which are downloaded. The tuned parser is
dtgrams' faster way of running either, and should give the same trees as plain Stanza.
"""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import read_corpus
from dtgrams.errors import DtgramsError, SettingsError, import_extra
from dtgrams.language_codes import language_code
from dtgrams.syntax.agreement import MIN_AGREEMENT, agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.treebank import Treebank

_MAX_SAMPLE_TEXTS_PER_LANGUAGE = 50
_MAX_SAMPLE_PARAGRAPHS_PER_TEXT = 20
# Plain Stanza cannot cope with a long stretch of text without punctuation.
_MAX_SAMPLE_PARAGRAPH_CHARS = 1_500
_MAX_EFFORT = 100


@dataclass(frozen=True)
class Agreement:
    """How well the tuned parser agrees with plain Stanza on a sample of one language.

    Attributes:
        language: The language's code.
        share: The share of words to which both give the same tag, head and relation.
        words: The number of words in the sample.
    """

    language: str
    share: float
    words: int


def fetch_models(languages: Iterable[str], models: str = "auto", to: str | None = None) -> tuple[Models, list[str]]:
    """Download the models that are missing. Return the models, and the languages as sorted codes.

    Args:
        languages: Codes or names, such as `de` or `German`.
        models: `auto`, `compact`, `official`, `default_fast`, or a folder in Stanza's layout. Only Stanza's own
            models are downloaded.
        to: A folder to copy the models to as well, for a cluster or for offline use.
    """
    codes = _sorted_codes(languages)
    if not codes:
        raise SettingsError("name the languages to fetch, as in `dtgrams models fetch en de`")
    fetched_models = Models.named(models).ensure_available(codes)
    if to:
        fetched_models.copy(codes, Path(to))
    return fetched_models, codes


def check_models(languages: Iterable[str] = (), models: str = "auto", sample: str | None = None) -> Iterator[Agreement]:
    """Compare the tuned parser with plain Stanza, and yield each language's result as soon as it is known.

    After the last result, raise `DtgramsError` if the two agree too little in any language.

    Args:
        languages: Codes or names. By default, the languages of `sample`, or without a sample all languages that have
            both parser models and sample texts that come with dtgrams.
        models: `auto`, `compact`, `official`, `default_fast`, or a folder in Stanza's layout.
        sample: A corpus to parse in place of those sample texts.
    """
    chosen_models = Models.named(models)
    texts_by_language = _read_bundled_samples() if sample is None else _read_sample(sample)
    codes = _sorted_codes(languages)
    if not codes:
        codes = [code for code in texts_by_language if sample or chosen_models.has(code)]
    if not codes:
        raise SettingsError("name the languages to check, as in `dtgrams models check en de`")
    for code in codes:
        if code not in texts_by_language:
            raise SettingsError(f"there is no sample in '{code}'; give texts in that language with --sample")
    # This downloads any models that are missing.
    chosen_models.ensure_available(codes)

    failed_codes = []
    for code in codes:
        result = _measure_agreement(chosen_models, code, texts_by_language[code])
        yield result
        if result.share < MIN_AGREEMENT:
            failed_codes.append(code)
    if failed_codes:
        label = chosen_models.label_for(failed_codes)
        raise DtgramsError(f"with {label}, agreement is below {MIN_AGREEMENT:.1%} for {', '.join(failed_codes)}")


def train_models(language: str, train: str, dev: str, to: str, effort: float = 1.0) -> str:
    """Train small Stanza models, like the compact ones, on a treebank, and return the code of their language.

    Args:
        language: A code or a name, such as `de` or `German`.
        train: A CoNLL-U file, which may be compressed.
        dev: A second CoNLL-U file, for choosing checkpoints.
        to: A new folder, or one with other languages' models.
        effort: A factor on the number of training steps.
    """
    from dtgrams.syntax import training

    code = language_code(language)
    _check_effort(effort)
    training.train_models(code, train, dev, Path(to), effort)
    return code


def train_spark_nlp(spark: Any, language: str, train: str, to: str, effort: float = 1.0) -> str:
    """Train Spark NLP models on a treebank, for `parser = "spark-nlp"`, and return the code of their language.

    Args:
        spark: A session on one machine that has Spark NLP's jar. Spark Connect will not do.
        language: A code or a name, such as `de` or `German`.
        train: A CoNLL-U file, which may be compressed.
        to: A new folder, or one with other languages' models.
        effort: A factor on the number of training passes.
    """
    import_extra("sparknlp", "spark-nlp")
    from dtgrams.spark_nlp import training

    code = language_code(language)
    treebank = Treebank.read(train)
    _check_effort(effort)
    training.train_models(spark, code, treebank, Path(to).absolute(), effort)
    return code


def _check_effort(effort: float) -> None:
    if not 0 < effort <= _MAX_EFFORT:
        raise SettingsError(f"--effort must be above 0 and at most {_MAX_EFFORT}")


def _sorted_codes(languages: Iterable[str]) -> list[str]:
    return sorted({language_code(language) for language in languages})


def _measure_agreement(models: Models, language: str, texts: list[str]) -> Agreement:
    # Stanza and PyTorch take seconds to load.
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(models, language)
    plain_parses = list(parser.parse(texts, tuned=False))
    tuned_parses = list(parser.parse(texts))
    word_count = sum(len(parse.words) for parse in plain_parses)
    return Agreement(language, agreement(tuned_parses, plain_parses), word_count)


def _read_bundled_samples() -> dict[str, list[str]]:
    """Return the sample texts that come with dtgrams, by language."""
    return tomllib.loads((files("dtgrams.syntax") / "samples.toml").read_text(encoding="utf-8"))


def _read_sample(path: str) -> dict[str, list[str]]:
    """Return the beginnings of a corpus's first texts, by language."""
    texts_by_language: dict[str, list[str]] = {}
    for document in assign_languages(read_corpus(path)):
        paragraphs = document.text.split("\n\n")[:_MAX_SAMPLE_PARAGRAPHS_PER_TEXT]
        shortened_text = "\n\n".join(paragraph[:_MAX_SAMPLE_PARAGRAPH_CHARS] for paragraph in paragraphs)
        texts_by_language.setdefault(str(document.language), []).append(shortened_text)
    return {code: texts[:_MAX_SAMPLE_TEXTS_PER_LANGUAGE] for code, texts in sorted(texts_by_language.items())}
