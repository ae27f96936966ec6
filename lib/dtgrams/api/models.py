"""Fetching, checking and training parser models."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.text.language import language_code
from dtgrams.errors import DtgramsError, SettingsError, import_extra
from dtgrams.syntax.agreement import REQUIRED, agreement
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import with_languages
from dtgrams.syntax.treebank import Treebank

SAMPLE_TEXTS, SAMPLE_PARAGRAPH_CHARS = 50, 1_500


@dataclass(frozen=True)
class Agreement:
    """The `share` of a sample's `words` to which both parsers give the same tag, head and relation."""

    language: str
    share: float
    words: int


def fetch_models(languages: Iterable[str], models: str = "auto", to: str | None = None) -> tuple[Models, list[str]]:
    """Download the models that are missing. Returns the models, and the languages as sorted codes.

    Args:
        languages: Codes or names, such as `de` or `German`.
        models: `auto`, `compact`, `official`, or a folder in Stanza's layout. Only official models are downloaded.
        to: A folder to copy them to as well, for a cluster or for offline use.

    Example:
        fetch_models(["en", "de"], to="models")
    """
    codes = _codes(languages)
    if not codes:
        raise SettingsError("name the languages to fetch, as in `dtgrams models fetch en de`")
    staged = Models.named(models).stage(codes)
    if to:
        staged.copy(codes, Path(to))
    return staged, codes


def check_models(languages: Iterable[str] = (), models: str = "auto", sample: str | None = None) -> Iterator[Agreement]:
    """Compare the tuned parser with plain Stanza, and yield each language's result as soon as it is known.

    After the last result, raises `DtgramsError` if the two agree too little in any language.

    Args:
        languages: By default those of `sample`, or without one all that have models and a bundled sample.
        models: `auto`, `compact`, `official`, or a folder in Stanza's layout.
        sample: A corpus to parse in place of the bundled samples.

    Example:
        for result in check_models(["en"], "compact"):
            print(result.language, result.share)
    """
    chosen, samples = Models.named(models), _samples(sample)
    codes = _codes(languages) or [code for code in samples if sample or chosen.has(code)]
    if not codes:
        raise SettingsError("name the languages to check, as in `dtgrams models check en de`")
    if missing := [code for code in codes if code not in samples]:
        raise SettingsError(f"there is no sample in '{missing[0]}'; give texts in that language with --sample")
    chosen.stage(codes)
    differing = []
    for code in codes:
        result = _agreement(chosen, code, samples[code])
        yield result
        if result.share < REQUIRED:
            differing.append(code)
    if differing:
        raise DtgramsError(
            f"with {chosen.label_for(differing)}, agreement is below {REQUIRED:.1%} for {', '.join(differing)}"
        )


def train_models(language: str, train: str, dev: str, to: str, effort: float = 1.0) -> str:
    """Train compact Stanza models on a treebank, and return the code of their language.

    Args:
        language: A code or a name, such as `de` or `German`.
        train: A CoNLL-U file, which may be compressed.
        dev: A CoNLL-U file for choosing checkpoints.
        to: A new folder, or one with other languages' models.
        effort: Scales the number of training steps.

    Example:
        train_models("it", "it-train.conllu", "it-dev.conllu", "models")
    """
    from dtgrams.syntax import training

    code = language_code(language)
    training.train_models(code, train, dev, Path(to), _checked(effort))
    return code


def train_spark_nlp(spark: Any, language: str, train: str, to: str, effort: float = 1.0) -> str:
    """As `train_models`, for `parser = "spark-nlp"`. `spark` is a classic session on one machine, with its jar.

    Example:
        train_spark_nlp(spark, "it", "it-train.conllu", "models")
    """
    import_extra("sparknlp", "spark-nlp")
    from dtgrams.spark_nlp import training

    code = language_code(language)
    training.train_models(spark, code, Treebank.read(train), Path(to).absolute(), _checked(effort))
    return code


def _checked(effort: float) -> float:
    if not 0 < effort <= 100:
        raise SettingsError("--effort must be above 0 and at most 100")
    return effort


def _codes(languages: Iterable[str]) -> list[str]:
    return sorted({language_code(language) for language in languages})


def _agreement(models: Models, language: str, texts: list[str]) -> Agreement:
    # Stanza and PyTorch take seconds to load.
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(models, language)
    plain = list(parser.parse(texts, tuned=False))
    share = agreement(list(parser.parse(texts)), plain)
    return Agreement(language, share, sum(len(parse.words) for parse in plain))


def _samples(path: str | None) -> dict[str, list[str]]:
    """Texts by language. Plain Stanza cannot bear a long text without punctuation, so long paragraphs are cut."""
    if path is None:
        return tomllib.loads((files("dtgrams.syntax") / "samples.toml").read_text(encoding="utf-8"))
    samples: dict[str, list[str]] = {}
    for document in with_languages(read_corpus(path)):
        paragraphs = (paragraph[:SAMPLE_PARAGRAPH_CHARS] for paragraph in document.text.split("\n\n")[:20])
        samples.setdefault(str(document.language), []).append("\n\n".join(paragraphs))
    return {code: texts[:SAMPLE_TEXTS] for code, texts in sorted(samples.items())}
