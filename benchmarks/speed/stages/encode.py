"""Time the default encoder, as dtgrams runs it, against plain `transformers`, on one core.

The plain code does what the library's manual shows: it runs the whole model on padded batches of windows, takes the
layer that it wants from `hidden_states`, and averages. It does not match tokens with words, which dtgrams' time
includes. Loading the model is not counted.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed.bench import ROUNDS, Bench, Comparison, compare_rates, run_in_new_process, timed
from benchmarks.speed.stages.parse import sample_texts
from dtgrams.document import Document
from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.encoder.models import find_encoder
from dtgrams.syntax.parsing import parse_documents

_PLAIN_BATCH_SIZE = 32
_LAYER = 8


def measure(bench: Bench) -> Iterator[Comparison]:
    # A quarter of the parser's sample is enough, since the encoder is slower.
    texts = [Document(text, language) for language in ("en", "de") for text in sample_texts(bench, language)[::4]]
    documents = parse_documents(texts, "compact")
    words = sum(len(document.trees.words) for document in documents)
    peers = {"plain `transformers`": "float32", "the same in 16-bit floats": "bfloat16"}
    ours = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(ROUNDS):
        ours.append(run_in_new_process(_encode, documents))
        for name, float_type in peers.items():
            theirs[name].append(run_in_new_process(_encode_plainly, [text.text for text in texts], float_type))
    for name, seconds in theirs.items():
        yield compare_rates("encode, one core", name, "words", words, median(ours), median(seconds))


def _encode(documents: list[Document]) -> float:
    from dtgrams.encoder.network import load_network

    network = load_network(find_encoder(DEFAULT_ENCODER), "cpu")
    seconds, _ = timed(lambda: [network.encode(document.text, document.trees) for document in documents])
    return seconds


def _encode_plainly(texts: list[str], float_type: str) -> float:
    import torch
    import transformers

    from dtgrams.encoder.network import WINDOW_TOKENS

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    model = transformers.AutoModel.from_pretrained(DEFAULT_ENCODER, dtype=float_type).eval()

    @torch.inference_mode()
    def mean_states() -> list[torch.Tensor]:
        options = {"max_length": WINDOW_TOKENS, "truncation": True, "padding": True, "return_overflowing_tokens": True}
        windows = tokenizer(texts, **options, return_tensors="pt")
        means = []
        for ids, mask in zip(
            *(windows[name].split(_PLAIN_BATCH_SIZE) for name in ("input_ids", "attention_mask")), strict=True
        ):
            states = model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states[_LAYER]
            means.append((states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True))
        return means

    seconds, _ = timed(mean_states)
    return seconds
