"""Running an encoder's network on parsed texts. Importing this module loads PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from dtgrams.encoder.models import EncoderFiles
from dtgrams.encoder.states import FUNCTION_TAGS, POOLS, EncoderStates
from dtgrams.errors import DtgramsError, SettingsError, import_extra
from dtgrams.syntax.alignment import word_spans
from dtgrams.trees import Parse

# A text is read in windows of this many tokens, or about 65 words. The default encoder was trained on no more than 128.
WINDOW_TOKENS = 96
_WINDOWS_PER_BATCH = 16
_WINDOWS_PER_GPU_BATCH = 256
# The states at this share of the network's depth say most about style. Later layers turn to meaning.
_DEPTH_SHARE = 2 / 3
_NO_SLOT = -1


class Network:
    """An encoder's tokenizer, and its layers up to the one whose states are used.

    No batch holds more than one text, so that a text's states never depend on which other texts come with it.
    """

    def __init__(self, files: EncoderFiles, device: str) -> None:
        self.files = files
        self.device = device
        self.tokenizer, model = _load(files)
        # The weights were rounded to 16 bits when they were loaded, so the states are nearly the same in either type.
        self.model = model.to(device, torch.bfloat16 if _has_fast_bfloat16(device) else torch.float32).eval()

    @torch.inference_mode()
    def encode(self, text: str, parse: Parse) -> EncoderStates:
        """Return the mean state of each sentence's function words and of its content words."""
        windows = self.tokenizer(
            text,
            max_length=WINDOW_TOKENS,
            truncation=True,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="np",
        )
        slots = _token_slots(text, parse, windows["offset_mapping"])
        slot_count = len(POOLS) * len(parse.sentence_lengths)
        sums = torch.zeros(slot_count, self.model.config.hidden_size)
        batch_size = _WINDOWS_PER_BATCH if self.device == "cpu" else _WINDOWS_PER_GPU_BATCH
        for start in range(0, len(slots), batch_size):
            batch = slice(start, start + batch_size)
            inputs = {name: torch.tensor(windows[name][batch]) for name in ("input_ids", "attention_mask")}
            states = self.model(**{name: values.to(self.device) for name, values in inputs.items()}).last_hidden_state
            batch_slots = torch.from_numpy(slots[batch])
            is_used = batch_slots != _NO_SLOT
            # A GPU would add these in no fixed order, and so give other last digits in each run.
            sums.index_add_(0, batch_slots[is_used], states.cpu()[is_used].float())
        tokens = np.bincount(slots[slots != _NO_SLOT], minlength=slot_count)
        states = EncoderStates.of(self.files.fingerprint, tokens, sums.numpy() / np.maximum(tokens, 1)[:, None])
        if not states.is_whole(len(parse.sentence_lengths)):
            raise DtgramsError(f"the states of the encoder {self.files.name} are not finite; choose another")
        return states


@lru_cache(maxsize=1)
def load_network(files: EncoderFiles, device: str | None = None) -> Network:
    """Return the network, which stays loaded until another is asked for. By default it is on a GPU if there is one."""
    return Network(files, device or ("cuda" if torch.cuda.is_available() else "cpu"))


def _token_slots(text: str, parse: Parse, offsets: np.ndarray) -> np.ndarray:
    """Return the slot, a number for a sentence and a pool, of each token. `offsets` has the tokens' spans in the text.

    A token belongs to the word that has its last character. Padding and other special tokens have empty spans.
    """
    sentences = np.repeat(np.arange(len(parse.sentence_lengths)), parse.sentence_lengths)
    slot_of_character = np.full(len(text) + 1, _NO_SLOT)
    for (start, end), sentence, tag in zip(word_spans(text, parse), sentences.tolist(), parse.upos, strict=True):
        slot_of_character[start:end] = len(POOLS) * sentence + (0 if tag in FUNCTION_TAGS else 1)
    starts, ends = offsets[..., 0], offsets[..., 1]
    return np.where(ends > starts, slot_of_character[ends - 1], _NO_SLOT)


def _load(files: EncoderFiles) -> tuple[Any, Any]:
    """Return the tokenizer and the model, without the layers that are not needed. No code in the folder is run."""
    transformers = import_extra("transformers", "encoder")
    options = {"local_files_only": True, "trust_remote_code": False}
    try:
        with _without_loading_messages(transformers.logging):
            config = transformers.AutoConfig.from_pretrained(files.folder, **options)
            depth = config.num_hidden_layers
            layer = round(_DEPTH_SHARE * depth) if files.layer is None else files.layer
            if not 1 <= layer <= depth:
                raise SettingsError(f"it has the layers 1 to {depth}")
            config.num_hidden_layers = layer
            tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **options)
            model, report = transformers.AutoModel.from_pretrained(
                files.folder,
                config=config,
                dtype=torch.bfloat16,
                # On windows as short as ours, this is quicker than the fused kernels.
                attn_implementation="eager",
                output_loading_info=True,
                **options,
            )
    # transformers, tokenizers and safetensors raise unrelated kinds of exception for a damaged file, so all are caught.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise DtgramsError(f"could not load {files.name} as an encoder ({cause})") from error
    # Missing weights would be filled in at random. A pooler and a decoder come after the layers, and are not used.
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith(("pooler.", "decoder."))):
        raise DtgramsError(f"the encoder {files.name} lacks some of its weights, such as {missing[0]}")
    if not tokenizer.is_fast:
        raise DtgramsError(f"the tokenizer of {files.name} cannot tell where its tokens are; it needs a tokenizer.json")
    return tokenizer, model.get_encoder() if hasattr(model, "decoder") else model


@contextmanager
def _without_loading_messages(logging: Any) -> Iterator[None]:
    """Keep `transformers` from drawing a progress bar, and from listing every weight that is left out on purpose."""
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _has_fast_bfloat16(device: str) -> bool:
    """Return whether the hardware computes in 16-bit floats. Where they are only emulated, they are far slower."""
    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return torch.cuda.is_bf16_supported(including_emulation=False)
