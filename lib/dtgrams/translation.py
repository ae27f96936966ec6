"""Machine translation, for the paper's baseline. All of a text is translated, in pieces where it must be."""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import pycountry

from dtgrams.errors import DtgramsError, import_extra

OPUS = "Helsinki-NLP/opus-mt-{source}-{target}"
# The directions that have no model of that name.
_OPUS_ROUTES = {("en", "pt"): "Helsinki-NLP/opus-mt-tc-big-en-pt", ("pt", "en"): "Helsinki-NLP/opus-mt-ROMANCE-en"}
_SENTENCE_END = re.compile(r"(?<=[.!?…।؟])\s+|(?<=[.!?…][\"”»“])\s+|(?<=[。！？])(?![。！？」』”）])\s*")
# Where to cut a piece that is too long, best first.
_BREAKS = (re.compile(r"\n\n"), _SENTENCE_END, re.compile(r"[,;:]\s|[，、；]"), re.compile(r"\s"))
# These models have 512 positions, and a translation may be longer than its source.
_LONGEST_PIECE_TOKENS, _LONGEST_OUTPUT_TOKENS, _TOKENS_AT_ONCE = 150, 500, 2_500
_SHORTEST_RETRIED_TOKENS = 12
# DeepL takes 128 KiB a request, of which this much may be the text as JSON.
DEEPL_BYTES = 120_000
_DEEPL_CODES = {"no": "NB"}
# DeepL wants to know the variant of these when they are the target.
_DEEPL_TARGETS = _DEEPL_CODES | {"en": "EN-US", "pt": "PT-BR"}


def model_for(template: str, source: str, target: str) -> str:
    name = template.replace("{source}", source).replace("{target}", target)
    return _OPUS_ROUTES.get((source, target), name) if template == OPUS else name


def pieces_of(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Pieces that fit, and that make up the text."""
    if len(text) < 2 or fits(text):
        return [text]
    return [piece for half in _halves(text) for piece in pieces_of(half, fits)]


def translate_with_deepl(texts: Sequence[str], source: str, target: str) -> list[str]:
    """Sends the texts to DeepL. The key comes from the environment, so that no lake or report records it."""
    deepl = import_extra("deepl", "deepl")
    if not os.environ.get("DEEPL_AUTH_KEY"):
        raise DtgramsError("the DeepL translator needs a key in the environment variable DEEPL_AUTH_KEY")
    server = os.environ.get("DEEPL_SERVER_URL")
    client = deepl.DeepLClient(os.environ["DEEPL_AUTH_KEY"], server_url=server, send_platform_info=False)
    codes = _DEEPL_CODES.get(source, source.upper()), _DEEPL_TARGETS.get(target, target.upper())

    def translate(piece: str) -> str:
        done = client.translate_text(piece.strip(), source_lang=codes[0], target_lang=codes[1]).text
        return done + (piece[len(piece.rstrip()) :] or " ")

    try:
        split = (pieces_of(text, lambda piece: len(json.dumps(piece)) <= DEEPL_BYTES) for text in texts)
        return ["".join(map(translate, filter(str.strip, pieces))).strip() for pieces in split]
    except deepl.DeepLException as error:
        raise DtgramsError(f"DeepL did not translate: {error}") from error


def translate_locally(texts: Sequence[str], source: str, target: str, model: str, device: str = "cpu") -> list[str]:
    """A Hugging Face model, sentence by sentence and greedily. Paragraphs are kept."""
    translator = _Translator(model, source, target, device)
    split = [[translator.sentences(paragraph) for paragraph in text.split("\n\n")] for text in texts]
    done = translator.translate({sentence for text in split for paragraph in text for sentence in paragraph})
    return ["\n\n".join(" ".join(map(done.__getitem__, paragraph)) for paragraph in text).strip() for text in split]


class _Translator:
    def __init__(self, name: str, source: str, target: str, device: str) -> None:
        self.tokenizer, self.model = _load(name, device)
        self.prefix, self.device = _prefix(self.tokenizer, self.model, name, source, target), device

    def tokens(self, text: str) -> int:
        return len(self.tokenizer(self.prefix + text, verbose=False).input_ids)

    def sentences(self, paragraph: str) -> list[str]:
        whole = (" ".join(sentence.split()) for sentence in _SENTENCE_END.split(paragraph))
        pieces = (pieces_of(each, lambda piece: self.tokens(piece) <= _LONGEST_PIECE_TOKENS) for each in whole)
        return [piece.strip() for own in pieces for piece in own if piece.strip()]

    def translate(self, sentences: set[str]) -> dict[str, str]:
        done: dict[str, str] = {}
        waiting = sorted(sentences, key=lambda each: (-self.tokens(each), each))
        while waiting:
            size = max(1, _TOKENS_AT_ONCE // self.tokens(waiting[0]))
            batch, waiting = waiting[:size], waiting[size:]
            for sentence, (text, has_ended) in zip(batch, self._generate(batch), strict=True):
                done[sentence] = text if has_ended else self._again(sentence)
        return done

    def _generate(self, batch: list[str]) -> list[tuple[str, bool]]:
        """Each translation, and whether the model came to its end."""
        inputs = self.tokenizer([self.prefix + each for each in batch], return_tensors="pt", padding=True)
        limit = min(_LONGEST_OUTPUT_TOKENS, 3 * inputs.input_ids.shape[1] + 10)
        output = self.model.generate(**inputs.to(self.device), num_beams=1, do_sample=False, max_length=limit)
        # Some models are made to end at the limit, so the last place doesn't count.
        ended = (output[:, 1:-1] == self.tokenizer.eos_token_id).any(dim=1) | (output.shape[1] < limit)
        return list(zip(self.tokenizer.batch_decode(output, skip_special_tokens=True), ended.tolist(), strict=True))

    def _again(self, sentence: str) -> str:
        """A translation that ran to the limit is made again in halves."""
        if self.tokens(sentence) - self.tokens("") <= _SHORTEST_RETRIED_TOKENS:
            # The model is repeating itself. Like a name, these few words stay as they are.
            return sentence
        halves = [half.strip() for half in _halves(sentence)]
        return " ".join(map(self.translate(set(halves)).__getitem__, halves))


def _halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    for pattern in _BREAKS:
        if places := [found.end() for found in pattern.finditer(text) if 0 < found.end() < len(text)]:
            middle = min(places, key=lambda place: abs(place - len(text) // 2))
            break
    return text[:middle], text[middle:]


def _prefix(tokenizer: Any, model: Any, name: str, source: str, target: str) -> str:
    """T5 is told its task in words, and a Marian model with several targets is told which by a token."""
    if model.config.model_type == "t5":
        tasks = getattr(model.config, "task_specific_params", None) or {}
        prefixes = [tasks[task]["prefix"] for task in tasks if task == f"translation_{source}_to_{target}"]
    elif targets := [token for token in tokenizer.get_vocab() if re.fullmatch(r">>\w+<<", token)]:
        known = pycountry.languages.get(alpha_2=target)
        codes = (target, known.alpha_3 if known else target, *["cmn_Hans"] * (target == "zh"))
        prefixes = [f">>{code}<< " for code in codes if f">>{code}<<" in targets]
    else:
        return ""
    if not prefixes:
        raise DtgramsError(f"{name} does not translate {source} into {target}; change translate.model")
    return prefixes[0]


@cache
def _load(name: str, device: str) -> tuple[Any, Any]:
    transformers = import_extra("transformers", "translate")
    try:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        return transformers.AutoTokenizer.from_pretrained(name), model.to(device).eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DtgramsError(f"could not load the translation model {name} ({cause}); see translate.model") from error
