"""Hiding words in the samples of a cross-validation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from dtgrams.api.crossval.choice import MethodChoice
from dtgrams.api.crossval.plan import FoldPlan
from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.features.names import feature_named
from dtgrams.features.segments import word_samples
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.background.selection import Background, ParseFunction, background_in, hide_in_background


def check_word_filter(
    word_filter: WordFilter, chosen: Mapping[str, MethodChoice], languages: Sequence[str], is_open: bool
) -> None:
    """Raise if words cannot be hidden from these methods, or if that would have no effect."""
    word_filter.check_comparison(languages, any(choice.method.takes_background for choice in chosen.values()))
    # The calibration behind `--open` counts words, whatever the method does.
    if word_filter and not is_open and not any(map(_sees_words, chosen.values())):
        raise SettingsError(f"{word_filter.options} would have no effect, as {','.join(chosen)} counts no words")


def hide_in_samples(word_filter: WordFilter, samples: Sequence[Document], plan: FoldPlan) -> list[Document]:
    """Return the plan's samples with their words hidden. `samples` are those, parsed if need be."""
    if not word_filter:
        return list(samples)
    samples_by_text = defaultdict(list)
    for sample, origin in zip(samples, plan.samples.origins, strict=True):
        samples_by_text[origin].append(sample)
    protocol = plan.protocol
    hidden = []
    for origin, text_samples in samples_by_text.items():
        whole = protocol.whole_texts[origin]
        if whole.parse:
            # A text that came with trees was cut between words, and its trees between sentences, so they do not line
            # up in its samples. Hiding keeps the number of words, and so cutting again gives the same samples.
            hidden += word_samples(word_filter.apply(whole), protocol.sample_words, protocol.max_samples)
        else:
            hidden += map(word_filter.apply, text_samples)
    word_filter.report(hidden)
    return hidden


def background_for_open_set(
    background: Background, word_filter: WordFilter, plan: FoldPlan, parse: ParseFunction, models: str | None
) -> Background:
    """Return the background's texts in the samples' language, with the same words hidden as in the samples."""
    texts = background_in(plan.languages[0], background)
    if not word_filter or not texts:
        return background
    return hide_in_background(parse(texts, models or "auto") if word_filter.mask_content else texts, word_filter)


def _sees_words(choice: MethodChoice) -> bool:
    if choice.method.needs_parser != "by feature":
        return True
    return not feature_named(choice.feature or choice.method.feature).is_shared_by_languages
