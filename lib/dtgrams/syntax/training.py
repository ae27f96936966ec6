"""Train compact parser models on a treebank, with Stanza's own trainers.

Compact models are the kind that dtgrams bundles: small networks without pretrained embeddings. A language has one
model for each of Stanza's processors: `tokenize`, `mwt` (which expands multiword tokens, such as German `im` to
`in dem`), `pos`, `lemma` and `depparse`.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from dtgrams.errors import DtgramsError
from dtgrams.output import writing_atomically
from dtgrams.progress import log
from dtgrams.syntax.listing import LISTING_FILE, file_hash
from dtgrams.syntax.treebank import Treebank

# The tagger's final weights are the mean of this many of its last checkpoints.
_AVERAGED_CHECKPOINTS = 5
# A treebank of at least this many words needs less dropout, and gets a dictionary in place of a network for its lemmas.
_LARGE_TREEBANK_WORDS = 100_000
# The number of training steps grows with the size of the treebank, but stops growing at this many words.
_MAX_WORDS_FOR_STEPS = 250_000
# A treebank with at most this many distinct multiword tokens may have all that exist, so a dictionary can expand them.
_MAX_CLOSED_SET_TOKENS = 100
_MAX_STEPS_BETWEEN_EVALUATIONS = 100
_EPOCHS = 5

# The module of `stanza.models` that trains each processor.
_TRAINER_MODULES = {
    "tokenize": "tokenizer",
    "mwt": "mwt_expander",
    "pos": "tagger",
    "lemma": "lemmatizer",
    "depparse": "parser",
}

# The trainers' command-line options that are the same for every treebank. `Treebank.write` makes the files they name.
_FILE_OPTIONS = "--train_file train.conllu --eval_file dev.conllu --output_file out.conllu"
_MWT_FILE_OPTIONS = (
    "--train_file train.conllu --eval_file dev.mwt.conllu --gold_file dev.conllu --output_file out.conllu"
)
_TOKENIZER_OPTIONS = (
    "--txt_file train.txt --label_file train.labels --dev_txt_file dev.txt --dev_label_file dev.labels "
    "--mwt_json_file train.json --dev_conll_gold dev.conllu --conll_file out.conllu --emb_dim 24 --hidden_dim 32 "
    "--lr0 0.008 --anneal 0.6 --anneal_after 500 --dropout 0.1 --unit_dropout 0.05 --feat_unit_dropout 0.05 "
    "--max_seqlen 200 --batch_size 16"
)
_MWT_OPTIONS = "--hidden_dim 48 --emb_dim 24 --dropout 0.1 --emb_dropout 0.1 --lr 0.01"
_TAGGER_OPTIONS = (
    "--no_pretrain --share_hid --word_emb_dim 48 --char_emb_dim 32 --char_hidden_dim 64 --char_bidirectional "
    "--transformed_dim 64 --hidden_dim 64 --num_layers 1 --deep_biaff_hidden_dim 64 --word_dropout 0.05 --lr 0.008 "
    "--batch_size 32 --fix_eval_interval --no_second_optim --save_each"
)
_LEMMATIZER_OPTIONS = (
    "--hidden_dim 64 --emb_dim 32 --pos_dim 32 --dropout 0.1 --emb_dropout 0.1 --pos_dropout 0.1 --lr 0.005 "
    "--batch_size 100 --decay_epoch 3 --lr_decay 0.5"
)
_PARSER_OPTIONS = (
    "--no_pretrain --no_char --no_xpos --no_ufeats --word_emb_dim 48 --tag_emb_dim 32 --hidden_dim 96 --num_layers 2 "
    "--deep_biaff_hidden_dim 64 --optim adam --lr 0.004 --beta2 0.95 --weight_decay 0 --no_plateau --second_lr 0.001 "
    "--second_warmup_steps 20 --no_checkpoint --batch_size 600 --word_cutoff 3"
)


def train_models(language: str, train: str, dev: str, folder: Path, effort: float = 1.0) -> None:
    """Train one language's models and add them to `folder`, which changes only once all trainers have succeeded.

    Args:
        language: The language's code.
        train: The path of the CoNLL-U file to learn from.
        dev: The path of the CoNLL-U file on which the trainers choose their best checkpoints.
        folder: A folder of models in Stanza's layout, which is created if necessary.
        effort: A factor on the number of training steps and epochs.
    """
    treebank = Treebank.read(train)
    with tempfile.TemporaryDirectory() as scratch:
        work_folder = Path(scratch)
        treebank.write(work_folder / "train")
        Treebank.read(dev).write(work_folder / "dev")
        options_by_processor = trainer_options(treebank, effort)
        for processor, options in options_by_processor.items():
            log.info(f"train {language}: {processor}")
            run_trainer(processor, language, options, work_folder)
        _install(language, {processor: work_folder / processor for processor in options_by_processor}, folder)


def trainer_options(treebank: Treebank, effort: float) -> dict[str, str]:
    """Return the command-line options for each processor's trainer, as the bundled models were trained.

    There is no `mwt` if the treebank has no multiword tokens.
    """
    word_count = treebank.word_count
    is_large = word_count >= _LARGE_TREEBANK_WORDS
    tokenizer_steps = _training_steps(word_count, effort, min_steps=800, words_per_step=135)
    tagger_steps = _training_steps(word_count, effort, min_steps=1_200, words_per_step=70)
    parser_steps = _training_steps(word_count, effort, min_steps=2_000, words_per_step=35)
    epochs = math.ceil(_EPOCHS * effort)
    dropout = 0.2 if is_large else 0.33

    options = {}
    options["tokenize"] = (
        f"{_TOKENIZER_OPTIONS} --eval_steps {min(_MAX_STEPS_BETWEEN_EVALUATIONS, tokenizer_steps)} "
        f"--steps {tokenizer_steps}"
    )
    expansions = list(treebank.expansions())
    if _is_closed_set(expansions):
        options["mwt"] = f"{_MWT_FILE_OPTIONS} --dict_only"
    elif expansions:
        options["mwt"] = f"{_MWT_FILE_OPTIONS} {_MWT_OPTIONS} --num_epoch {epochs}"
    options["pos"] = (
        f"{_FILE_OPTIONS} {_TAGGER_OPTIONS} --word_cutoff {3 if is_large else 2} --dropout {dropout} "
        f"--eval_interval {min(_MAX_STEPS_BETWEEN_EVALUATIONS, tagger_steps)} --max_steps {tagger_steps}"
    )
    if is_large:
        options["lemma"] = f"{_FILE_OPTIONS} --dict_only"
    else:
        options["lemma"] = f"{_FILE_OPTIONS} {_LEMMATIZER_OPTIONS} --num_epoch {epochs}"
    options["depparse"] = (
        f"{_FILE_OPTIONS} {_PARSER_OPTIONS} --dropout {dropout} --word_dropout {0.1 if is_large else 0.15} "
        f"--eval_interval {min(_MAX_STEPS_BETWEEN_EVALUATIONS, parser_steps // 2)} "
        f"--second_optim_start_step {parser_steps * 3 // 4} --max_steps {parser_steps}"
    )
    return options


def run_trainer(processor: str, language: str, options: str, work_folder: Path) -> None:
    """Run Stanza's trainer for one processor in `work_folder`, where it saves `<processor>/model.pt`.

    The trainer runs in a separate process, because it sets global random seeds and loggers.
    """
    command = [sys.executable, "-m", f"stanza.models.{_TRAINER_MODULES[processor]}"]
    command += ["--shorthand", f"{language}_compact", "--save_dir", processor, "--save_name", "model.pt"]
    if processor != "lemma":
        # The lemmatiser's trainer has no such option.
        command += ["--lang", language]
    command += options.split()
    result = subprocess.run(command, cwd=work_folder, capture_output=True, text=True, errors="replace")
    if result.returncode != 0 or not (work_folder / processor / "model.pt").is_file():
        last_lines = " ".join(result.stderr.splitlines()[-3:])
        raise DtgramsError(f"Stanza could not train its {processor} model: {last_lines}")


def _training_steps(word_count: int, effort: float, min_steps: int, words_per_step: int) -> int:
    """Return a number of steps in proportion to the treebank's size and to `effort`, rounded up to a multiple of 10."""
    usual_steps = max(min_steps, min(word_count, _MAX_WORDS_FOR_STEPS) / words_per_step)
    return 10 * math.ceil(effort * usual_steps / 10)


def _is_closed_set(expansions: list[tuple[str, tuple[str, ...]]]) -> bool:
    """Return whether a treebank's multiword tokens are a few fixed contractions, such as German `im` and `zum`.

    If every token is just its words written together, as English `Bob's` is, new texts will have unseen ones.
    """
    has_contractions = any(token != "".join(words) for token, words in expansions)
    return has_contractions and len(expansions) <= _MAX_CLOSED_SET_TOKENS


def _install(language: str, trainer_folders: dict[str, Path], folder: Path) -> None:
    """Save the model from each processor's trainer in `folder`, and list the language in Stanza's `resources.json`."""
    package = dict.fromkeys(trainer_folders, "compact")
    entry: dict[str, object] = {"lang_name": language, "default_processors": package, "packages": {"default": package}}
    for processor, trainer_folder in trainer_folders.items():
        model_file = folder / language / processor / "compact.pt"
        with writing_atomically(model_file) as draft, draft.open("wb") as file:
            torch.save(_load_and_shrink(trainer_folder), file)
        entry[processor] = {"compact": {"md5": file_hash(model_file, "md5")}}

    listing_file = folder / LISTING_FILE
    listing = json.loads(listing_file.read_bytes()) if listing_file.is_file() else {}
    listing[language] = entry
    with writing_atomically(listing_file) as draft:
        draft.write_text(json.dumps(listing, indent=1), encoding="utf-8")


def _load_and_shrink(trainer_folder: Path) -> dict:
    """Load a trained model, convert its weights to half precision, and drop the optimiser's state.

    Where the trainer saved numbered checkpoints, as the tagger's does, the weights are the mean of the last few.
    """
    saved = torch.load(trainer_folder / "model.pt", weights_only=True)
    # A model that is only a dictionary has no weights.
    weights = saved["model"] or {}
    checkpoint_files = sorted(trainer_folder.glob("model_[0-9]*.pt"), key=lambda file: int(file.stem.split("_")[1]))
    checkpoints = [torch.load(file, weights_only=True)["model"] for file in checkpoint_files[-_AVERAGED_CHECKPOINTS:]]
    if not checkpoints:
        checkpoints = [weights]
    for name, tensor in weights.items():
        if tensor.is_floating_point():
            weights[name] = torch.stack([checkpoint[name] for checkpoint in checkpoints]).mean(dim=0).half()
    return {key: value for key, value in saved.items() if "optimizer" not in key and "scheduler" not in key}
