"""Write the paragraph on methods that ends every page, with versions and references, ready to go into a paper.

The sentences on each attribution method, and the publications (`works`) that they cite, are in `references.toml`.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

from dtgrams.document import Document
from dtgrams.encoder.models import encoder_label
from dtgrams.features.names import WORDS_FEATURE

# A work's key is a name and a year, with a letter if two works would otherwise share it.
_CITATION = re.compile(r"\[@(?P<key>[a-z]+(?P<year>\d{4})[a-z]?)(?P<colon>:?)\]")

SUBJECT_WARNING = (
    "what the texts are about was used as well as their style (--with-subject), so a stranger who writes on a "
    "candidate's subject is likelier to be taken for them"
)


class MethodNote(NamedTuple):
    """A paragraph that says how a result was obtained.

    Attributes:
        text: The paragraph.
        references: The full reference of each work that the paragraph cites, in alphabetical order.
    """

    text: str
    references: list[str]

    def __str__(self) -> str:
        return "\n\n".join([self.text, *self.references])


def method_note(sentences: Iterable[str], libraries: Iterable[str] = ("scikit-learn", "NumPy", "SciPy")) -> MethodNote:
    """Join sentences into a paragraph, add the versions of dtgrams and the libraries, and resolve the citations.

    `[@burrows2002]` becomes "Burrows 2002", and `[@burrows2002:]` becomes "Burrows (2002)". A key that
    `references.toml` lacks is left as it is. Empty and repeated sentences are skipped.
    """
    works = _load_references()["works"]
    references = set()

    def cite(citation: re.Match[str]) -> str:
        if citation["key"] not in works:
            return citation[0]
        authors, reference = works[citation["key"]]
        references.add(reference)
        if citation["colon"]:
            return f"{authors} ({citation['year']})"
        return f"{authors} {citation['year']}"

    library_versions = join_with_and(f"{name} {version(name)}" for name in libraries)
    paragraph = [sentence for sentence in dict.fromkeys(sentences) if sentence]
    paragraph.append(f"The software was dtgrams {version('dtgrams')}, with {library_versions}.")
    text = _CITATION.sub(cite, " ".join(paragraph))
    return MethodNote(text, sorted(references, key=str.lower))


def describe_method(method: str, settings: Mapping[str, Any] | None = None) -> str:
    """Return sentences for `method_note` that say what a method is, and which settings it had, if any are given."""
    # `encoder_sentences` describes what follows the plus in a name such as `adapted+encoder`.
    method = method.partition("+")[0]
    description = _load_references()["methods"].get(method, f"The method was {method}.")
    settings = settings or {}
    # Only Burrows's Delta and the distances related to it have this setting.
    if "culling" in settings:
        return f"{description} {_describe_delta_settings(method, settings)}"
    assignments = [f"{name} = {value}" for name, value in settings.items() if value is not None]
    if not assignments:
        return description
    return f"{description} It was run with {join_with_and(assignments)}."


def _describe_delta_settings(method: str, settings: Mapping[str, Any]) -> str:
    """Return sentences on what Delta counted, how it cut texts into samples, and what it compared a text with."""
    words_per_sample = settings["sample"]
    # None is Delta's default, which measures samples in characters.
    if words_per_sample is None:
        samples = "samples of about 6,000 characters"
    elif words_per_sample == 0:
        samples = "whole texts"
    else:
        samples = f"samples of {words_per_sample:,} words"
    counted = describe_vocabulary(settings["feature"], settings["words"], settings["culling"])
    profile = "each author's samples, on average" if method == "delta" else "the mean of each author's samples"
    return f"It counted {counted} in {samples}. A text was compared with {profile}."


def describe_vocabulary(feature: str, words: int, culling: float) -> str:
    """Return a phrase such as "the 100 most frequent words (culled at 20%)".

    Args:
        feature: What was counted: `WORDS_FEATURE` for plain words, or a kind of gram (short pattern), such as `char-3`
            for runs of three characters.
        words: How many of the most frequent words or grams were used.
        culling: The percentage of the texts that a word had to occur in, or 0.
    """
    kind = "words" if feature == WORDS_FEATURE else f"grams of {feature}"
    phrase = f"the {words:,} most frequent {kind}"
    if culling:
        phrase += f" (culled at {culling:g}%)"
    return phrase


def frequency_table_sentence(texts: Sequence[Document]) -> str:
    """Return a sentence that says that the texts came as a table of frequencies, or an empty string if they did not."""
    if not texts[0].frequencies:
        return ""
    return f"The texts were given as a table of the frequencies of {len(texts[0].frequencies.words):,} words."


def encoder_sentences(encoder: str | None, with_subject: bool) -> str:
    """Describe how the encoder was used, for a report's paragraph on its method. The result is empty without one."""
    if not encoder:
        return ""
    text = (
        f"Across languages, the encoder {encoder_label(encoder)} gave further features: its mean hidden state at "
        "function words, adverbs and punctuation, centred on the language's mean and whitened."
    )
    if with_subject:
        text += " Its mean state at content words was added too, so the results reflect subject as well as style."
    return text


def parser_sentence(models: str) -> str:
    """Return a sentence for `method_note` on how the texts were parsed.

    `models` names the parser and its models. It is empty if nothing was parsed, and then the result is empty too.
    """
    if not models:
        return ""
    parser_citation = " ([@qi2020])" if "Stanza" in models else ""
    return f"Texts were parsed into Universal Dependencies ([@marneffe2021]) with {models}{parser_citation}."


def join_with_and(items: Iterable[str]) -> str:
    """Return the items as "a, b and c", or an empty string if there are none."""
    listed = list(items)
    if len(listed) <= 1:
        return "".join(listed)
    return f"{', '.join(listed[:-1])} and {listed[-1]}"


def abbreviated_list(names: Sequence[str], max_names: int = 10) -> str:
    """Return the names as "a, b and c", or as "a, b and 7 more" if there are more than `max_names`."""
    shown = list(names[:max_names])
    if len(names) > max_names:
        shown.append(f"{len(names) - max_names:,} more")
    return join_with_and(shown)


@cache
def _load_references() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("dtgrams.report") / "references.toml").read_text(encoding="utf-8"))
