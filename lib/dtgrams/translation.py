"""Machine translation with DeepL or a local Hugging Face model.

dtgrams uses it for the baseline of Murauer and Specht (2021), which translates all texts into one language before
comparing them. A text that is too long for a translator is translated in pieces, so that none of it is lost.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import pycountry

from dtgrams.errors import DtgramsError, import_extra

# The template for the names of the OPUS-MT models, which are the default.
OPUS_TEMPLATE = "Helsinki-NLP/opus-mt-{source}-{target}"
# For these directions, as (source language, target language), the OPUS-MT model's name does not follow the template.
_OPUS_EXCEPTIONS = {
    ("en", "pt"): "Helsinki-NLP/opus-mt-tc-big-en-pt",
    ("pt", "en"): "Helsinki-NLP/opus-mt-ROMANCE-en",
}

_SENTENCE_BREAK = re.compile(
    # Whitespace after the end of a sentence, or after a closing quotation mark that follows it.
    r"(?<=[.!?…।؟])\s+"
    r"|(?<=[.!?…][\"”»“])\s+"
    # Chinese and Japanese put no space between sentences.
    r"|(?<=[。！？])(?![。！？」』”）])\s*"
)
# Where to cut a text that is too long, best first: between paragraphs, sentences, clauses or words.
_BREAKS = (re.compile(r"\n\n"), _SENTENCE_BREAK, re.compile(r"[,;:]\s|[，、；]"), re.compile(r"\s"))

# The local models read and write at most 512 tokens. Inputs are far shorter, as a translation may outgrow its source.
_MAX_INPUT_TOKENS = 150
_MAX_OUTPUT_TOKENS = 500
_MAX_BATCH_TOKENS = 2_500
# A sentence whose translation does not end is retried in halves, unless it has at most this many tokens. The model is
# then repeating itself, and halving would not help.
_MAX_TOKENS_TO_GIVE_UP_ON = 12

# DeepL takes 128 KiB in a request, which leaves this many bytes for the JSON-encoded text.
_MAX_DEEPL_TEXT_BYTES = 120_000
# DeepL's language codes, where they are not simply the ISO code in capitals. Some targets must name a variant.
_DEEPL_SOURCE_CODES = {"no": "NB"}
_DEEPL_TARGET_CODES = {"no": "NB", "en": "EN-US", "pt": "PT-BR"}


def model_for(template: str, source: str, target: str) -> str:
    """Return the name of the model for one direction, from a template that may have `{source}` and `{target}`."""
    if template == OPUS_TEMPLATE and (source, target) in _OPUS_EXCEPTIONS:
        return _OPUS_EXCEPTIONS[source, target]
    return template.replace("{source}", source).replace("{target}", target)


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a text at natural breaks until every piece `fits`. Joined together, the pieces are exactly the text."""
    if len(text) < 2 or fits(text):
        return [text]
    first_half, second_half = _halve(text)
    return split_to_fit(first_half, fits) + split_to_fit(second_half, fits)


def translate_with_deepl(texts: Sequence[str], source: str, target: str) -> list[str]:
    """Translate texts from the language `source` into `target`, by sending them to DeepL's service.

    The API key comes from the environment and not from the settings, so that it is never stored with the results.
    """
    deepl = import_extra("deepl", "deepl")
    key = os.environ.get("DEEPL_AUTH_KEY")
    if not key:
        raise DtgramsError("the DeepL translator needs a key in the environment variable DEEPL_AUTH_KEY")
    client = deepl.DeepLClient(key, server_url=os.environ.get("DEEPL_SERVER_URL"), send_platform_info=False)
    source_code = _DEEPL_SOURCE_CODES.get(source, source.upper())
    target_code = _DEEPL_TARGET_CODES.get(target, target.upper())
    try:
        return [_translate_text_with_deepl(client, text, source_code, target_code) for text in texts]
    except deepl.DeepLException as error:
        raise DtgramsError(f"DeepL did not translate: {error}") from error


def translate_locally(texts: Sequence[str], source: str, target: str, model: str, device: str = "cpu") -> list[str]:
    """Translate texts from the language `source` into `target`, with the Hugging Face model of the name `model`.

    Each distinct sentence is translated once, by greedy decoding. Paragraph breaks are kept.
    """
    translator = _LocalTranslator(model, source, target, device)
    # Each text becomes a list of paragraphs, and each paragraph a list of sentences.
    split_texts = []
    distinct_sentences: set[str] = set()
    for text in texts:
        paragraphs = [translator.split_into_sentences(paragraph) for paragraph in text.split("\n\n")]
        split_texts.append(paragraphs)
        distinct_sentences.update(*paragraphs)

    translations = translator.translate(distinct_sentences)
    translated_texts = []
    for paragraphs in split_texts:
        translated_paragraphs = []
        for sentences in paragraphs:
            translated_paragraphs.append(" ".join(translations[sentence] for sentence in sentences))
        translated_texts.append("\n\n".join(translated_paragraphs).strip())
    return translated_texts


def _translate_text_with_deepl(client: Any, text: str, source_code: str, target_code: str) -> str:
    translation = ""
    for piece in split_to_fit(text, lambda piece: len(json.dumps(piece)) <= _MAX_DEEPL_TEXT_BYTES):
        if not piece.strip():
            continue
        result = client.translate_text(piece.strip(), source_lang=source_code, target_lang=target_code)
        # Keep the whitespace after the piece, which may be a paragraph break.
        trailing_whitespace = piece[len(piece.rstrip()) :]
        translation += result.text + (trailing_whitespace or " ")
    return translation.strip()


class _LocalTranslator:
    """A Hugging Face sequence-to-sequence model, set up for one direction."""

    def __init__(self, name: str, source: str, target: str, device: str) -> None:
        self._tokenizer, self._model = _load_tokenizer_and_model(name, device)
        self._prefix = _input_prefix(self._tokenizer, self._model, name, source, target)
        self._device = device

    def split_into_sentences(self, paragraph: str) -> list[str]:
        """Return a paragraph's sentences with their whitespace collapsed, and with overlong ones cut into pieces."""
        pieces = []
        for sentence in _SENTENCE_BREAK.split(paragraph):
            collapsed = " ".join(sentence.split())
            pieces += split_to_fit(collapsed, lambda piece: self._count_tokens(piece) <= _MAX_INPUT_TOKENS)
        return [piece.strip() for piece in pieces if piece.strip()]

    def translate(self, sentences: set[str]) -> dict[str, str]:
        """Return each sentence's translation. Sentences are batched by length, to limit padding."""
        translations = {}
        ordered = sorted(sentences, key=lambda sentence: (-self._count_tokens(sentence), sentence))
        start = 0
        while start < len(ordered):
            batch_size = max(1, _MAX_BATCH_TOKENS // self._count_tokens(ordered[start]))
            batch = ordered[start : start + batch_size]
            for sentence, translation in zip(batch, self._generate(batch), strict=True):
                translations[sentence] = self._translate_in_halves(sentence) if translation is None else translation
            start += batch_size
        return translations

    def _count_tokens(self, text: str) -> int:
        """Return the length of the model's input for a text, including the prefix and special tokens."""
        return len(self._tokenizer(self._prefix + text, verbose=False).input_ids)

    def _generate(self, batch: list[str]) -> list[str | None]:
        """Return each sentence's translation, or None where the model reached the limit on length before its end."""
        inputs = self._tokenizer([self._prefix + sentence for sentence in batch], return_tensors="pt", padding=True)
        # A translation may be about three times as long as the batch's longest source.
        max_length = min(_MAX_OUTPUT_TOKENS, 3 * inputs.input_ids.shape[1] + 10)
        output = self._model.generate(**inputs.to(self._device), num_beams=1, do_sample=False, max_length=max_length)
        # `output` has the shape [sentences, tokens], and starts with the decoder's start token. Some models are forced
        # to put their end token at the limit, so an end token in the last position proves nothing.
        has_end_token = (output[:, 1:-1] == self._tokenizer.eos_token_id).any(dim=1)
        all_ended_early = output.shape[1] < max_length
        texts = self._tokenizer.batch_decode(output, skip_special_tokens=True)
        return [
            text if has_ended or all_ended_early else None
            for text, has_ended in zip(texts, has_end_token.tolist(), strict=True)
        ]

    def _translate_in_halves(self, sentence: str) -> str:
        """Try again with the two halves of a sentence whose translation reached the limit on length."""
        if self._count_tokens(sentence) - self._count_tokens("") <= _MAX_TOKENS_TO_GIVE_UP_ON:
            # Leave these few words untranslated, as a name would be.
            return sentence
        halves = [half.strip() for half in _halve(sentence)]
        translations = self.translate(set(halves))
        return " ".join(translations[half] for half in halves)


def _halve(text: str) -> tuple[str, str]:
    """Cut a text in two at the best kind of break that it has, as near to its middle as possible."""
    middle = len(text) // 2
    for pattern in _BREAKS:
        breaks = [match.end() for match in pattern.finditer(text) if 0 < match.end() < len(text)]
        if breaks:
            cut = min(breaks, key=lambda position: abs(position - middle))
            return text[:cut], text[cut:]
    return text[:middle], text[middle:]


def _input_prefix(tokenizer: Any, model: Any, name: str, source: str, target: str) -> str:
    """Return the text to put before each sentence, which tells the model what language to translate into.

    T5 is told its task in words. A Marian model (OPUS-MT's kind) with several target languages is told by a token such
    as `>>por<<`. Other models need no prefix. Raise `DtgramsError` if the model needs a prefix and has none for this
    direction.
    """
    if model.config.model_type == "t5":
        tasks = getattr(model.config, "task_specific_params", None) or {}
        task = f"translation_{source}_to_{target}"
        if task in tasks:
            return tasks[task]["prefix"]
    else:
        target_tokens = {token for token in tokenizer.get_vocab() if re.fullmatch(r">>\w+<<", token)}
        if not target_tokens:
            return ""
        for code in _marian_codes(target):
            if f">>{code}<<" in target_tokens:
                return f">>{code}<< "
    raise DtgramsError(f"{name} does not translate {source} into {target}; change the setting translate.model")


def _marian_codes(language: str) -> list[str]:
    """Return the codes by which a Marian model may know a language, which have two letters or three."""
    codes = [language]
    iso_language = pycountry.languages.get(alpha_2=language)
    if iso_language is not None:
        codes.append(iso_language.alpha_3)
    if language == "zh":
        # Mandarin in simplified characters.
        codes.append("cmn_Hans")
    return codes


@cache
def _load_tokenizer_and_model(name: str, device: str) -> tuple[Any, Any]:
    transformers = import_extra("transformers", "translate")
    try:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        return transformers.AutoTokenizer.from_pretrained(name), model.to(device).eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DtgramsError(
            f"could not load the translation model {name} ({cause}); check the setting translate.model"
        ) from error
