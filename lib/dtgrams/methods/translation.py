"""Machine translation, for the paper's baseline."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from dtgrams.errors import DtgramsError, import_extra

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[.!?…][\"”»“])\s+")
_LONGEST_PIECE_WORDS = 100
_TOKENS_AT_ONCE = 2_500
# DeepL wants to know the variant of these when they are the target.
_DEEPL_TARGETS = {"en": "EN-US", "pt": "PT-BR"}


def translate_with_deepl(texts: Sequence[str], source: str, target: str) -> list[str]:
    """Sends the texts to DeepL. The key comes from the environment, so that no lake or report records it."""
    deepl = import_extra("deepl", "deepl")
    if not os.environ.get("DEEPL_AUTH_KEY"):
        raise DtgramsError("the DeepL translator needs a key in the environment variable DEEPL_AUTH_KEY")
    server = os.environ.get("DEEPL_SERVER_URL")
    client = deepl.DeepLClient(os.environ["DEEPL_AUTH_KEY"], server_url=server, send_platform_info=False)
    languages = {"source_lang": source.upper(), "target_lang": _DEEPL_TARGETS.get(target, target.upper())}
    try:
        return [client.translate_text(text, **languages).text for text in texts]
    except deepl.DeepLException as error:
        raise DtgramsError(f"DeepL did not translate: {error}") from error


def translate_locally(texts: Sequence[str], source: str, target: str, model: str, device: str = "cpu") -> list[str]:
    """A Hugging Face model, sentence by sentence and greedily. Paragraphs are kept."""
    split = [[_sentences(paragraph) for paragraph in text.split("\n\n")] for text in texts]
    distinct = {sentence for text in split for paragraph in text for sentence in paragraph}
    done = _translate_sentences(sorted(distinct, key=lambda each: (-len(each), each)), source, target, model, device)
    return ["\n\n".join(" ".join(map(done.__getitem__, paragraph)) for paragraph in text).strip() for text in split]


def _sentences(paragraph: str) -> list[str]:
    """A model would cut off a sentence that is too long for it, so such a one goes in pieces."""
    words = [sentence.split() for sentence in _SENTENCE_END.split(paragraph)]
    size = _LONGEST_PIECE_WORDS
    return [" ".join(each[start : start + size]) for each in words for start in range(0, len(each), size)]


def _translate_sentences(sentences: list[str], source: str, target: str, name: str, device: str) -> dict[str, str]:
    tokenizer, model = _load(name, device)
    prefix = _prefix(model, name, source, target)
    done: dict[str, str] = {}
    while len(done) < len(sentences):
        longest = len(tokenizer(prefix + sentences[len(done)]).input_ids)
        batch = sentences[len(done) : len(done) + max(1, _TOKENS_AT_ONCE // longest)]
        inputs = tokenizer([prefix + each for each in batch], return_tensors="pt", padding=True, truncation=True)
        output = model.generate(
            **inputs.to(device), num_beams=1, do_sample=False, max_length=min(500, 2 * longest + 10)
        )
        done.update(zip(batch, tokenizer.batch_decode(output, skip_special_tokens=True), strict=True))
    return done


def _prefix(model: Any, name: str, source: str, target: str) -> str:
    """T5 is told its task in words, and knows only the directions that its settings list."""
    if model.config.model_type != "t5":
        return ""
    tasks = getattr(model.config, "task_specific_params", None) or {}
    if f"translation_{source}_to_{target}" not in tasks:
        raise DtgramsError(f"{name} does not translate {source} into {target}; change translate.model")
    return tasks[f"translation_{source}_to_{target}"]["prefix"]


@cache
def _load(name: str, device: str) -> tuple[Any, Any]:
    transformers = import_extra("transformers", "translate")
    try:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        return transformers.AutoTokenizer.from_pretrained(name), model.to(device).eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DtgramsError(f"could not load the translation model {name} ({cause}); see translate.model") from error
