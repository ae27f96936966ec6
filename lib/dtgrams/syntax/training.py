"""Compact models from a treebank, with Stanza's own trainers: small networks, and no pretrained embeddings."""

import json
import logging
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from dtgrams.errors import DtgramsError
from dtgrams.output import replacing
from dtgrams.syntax.listing import file_hash
from dtgrams.syntax.treebank import Treebank

log = logging.getLogger("dtgrams")
AVERAGED_TAGGERS = 5
_LARGE_TREEBANK_WORDS = 100_000
_TRAINERS = {
    "tokenize": "tokenizer",
    "mwt": "mwt_expander",
    "pos": "tagger",
    "lemma": "lemmatizer",
    "depparse": "parser",
}
_FILES = "--train_file train.conllu --eval_file dev.conllu --output_file out.conllu"
_MWT_FILES = "--train_file train.conllu --eval_file dev.mwt.conllu --gold_file dev.conllu --output_file out.conllu"
_TOKENIZER = (
    "--txt_file train.txt --label_file train.labels --dev_txt_file dev.txt --dev_label_file dev.labels "
    "--mwt_json_file train.json --dev_conll_gold dev.conllu --conll_file out.conllu --emb_dim 24 --hidden_dim 32 "
    "--lr0 0.008 --anneal 0.6 --anneal_after 500 --dropout 0.1 --unit_dropout 0.05 --feat_unit_dropout 0.05 "
    "--max_seqlen 200 --batch_size 16"
)
_MWT = "--hidden_dim 48 --emb_dim 24 --dropout 0.1 --emb_dropout 0.1 --lr 0.01"
_TAGGER = (
    "--no_pretrain --share_hid --word_emb_dim 48 --char_emb_dim 32 --char_hidden_dim 64 --char_bidirectional "
    "--transformed_dim 64 --hidden_dim 64 --num_layers 1 --deep_biaff_hidden_dim 64 --word_dropout 0.05 --lr 0.008 "
    "--batch_size 32 --fix_eval_interval --no_second_optim --save_each"
)
_LEMMATIZER = (
    "--hidden_dim 64 --emb_dim 32 --pos_dim 32 --dropout 0.1 --emb_dropout 0.1 --pos_dropout 0.1 --lr 0.005 "
    "--batch_size 100 --decay_epoch 3 --lr_decay 0.5"
)
_PARSER = (
    "--no_pretrain --no_char --no_xpos --no_ufeats --word_emb_dim 48 --tag_emb_dim 32 --hidden_dim 96 --num_layers 2 "
    "--deep_biaff_hidden_dim 64 --optim adam --lr 0.004 --beta2 0.95 --weight_decay 0 --no_plateau --second_lr 0.001 "
    "--second_warmup_steps 20 --no_checkpoint --batch_size 600 --word_cutoff 3"
)


def train_models(language: str, train: str, dev: str, folder: Path, effort: float = 1.0) -> None:
    """Add one language to `folder`, in Stanza's layout. The folder changes only once all trainers have succeeded."""
    treebank = Treebank.read(train)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        treebank.write(work / "train")
        Treebank.read(dev).write(work / "dev")
        options = trainer_options(treebank, effort)
        for processor, given in options.items():
            log.info(f"train {language}: {processor}")
            run_trainer(processor, language, given, work)
        install(language, {processor: work / processor for processor in options}, folder)


def trainer_options(treebank: Treebank, effort: float) -> dict[str, str]:
    """The bundled models' options, with steps that grow with the treebank."""
    large, expansions = treebank.words >= _LARGE_TREEBANK_WORDS, treebank.expansions()

    def steps(fewest: int, words_per_step: int) -> int:
        return 10 * math.ceil(effort * max(fewest, min(treebank.words, 250_000) / words_per_step) / 10)

    tokenizer, tagger, parser = steps(800, 135), steps(1_200, 70), steps(2_000, 35)
    dropout, epochs = 0.2 if large else 0.33, f"--num_epoch {math.ceil(5 * effort)}"
    # A dictionary will do for a closed set such as German's `im` and `zum`, and for a large treebank's lemmas.
    closed_set = len(expansions) <= 100 and any(token != "".join(words) for token, words in expansions)
    options = {
        "tokenize": f"{_TOKENIZER} --eval_steps {min(100, tokenizer)} --steps {tokenizer}",
        "mwt": f"{_MWT_FILES} " + ("--dict_only" if closed_set else f"{_MWT} {epochs}"),
        "pos": f"{_FILES} {_TAGGER} --word_cutoff {3 if large else 2} --dropout {dropout} "
        f"--eval_interval {min(100, tagger)} --max_steps {tagger}",
        "lemma": f"{_FILES} " + ("--dict_only" if large else f"{_LEMMATIZER} {epochs}"),
        "depparse": f"{_FILES} {_PARSER} --dropout {dropout} --word_dropout {0.1 if large else 0.15} "
        f"--eval_interval {min(100, parser // 2)} --second_optim_start_step {parser * 3 // 4} --max_steps {parser}",
    }
    return {processor: given for processor, given in options.items() if processor != "mwt" or expansions}


def run_trainer(processor: str, language: str, options: str, work: Path) -> None:
    """In a process of its own, since the trainers set global seeds and loggers."""
    names = ["--shorthand", f"{language}_compact", "--save_dir", processor, "--save_name", "model.pt"]
    names += ["--lang", language] if processor != "lemma" else []
    command = [sys.executable, "-m", f"stanza.models.{_TRAINERS[processor]}", *names, *options.split()]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
    if done.returncode or not (work / processor / "model.pt").is_file():
        raise DtgramsError(f"Stanza could not train its {processor} model: {' '.join(done.stderr.splitlines()[-3:])}")


def install(language: str, trained: dict[str, Path], folder: Path) -> None:
    listing = folder / "resources.json"
    package = dict.fromkeys(trained, "compact")
    entry: dict[str, object] = {"lang_name": language, "default_processors": package, "packages": {"default": package}}
    for processor, place in trained.items():
        target = folder / language / processor / "compact.pt"
        with replacing(target) as draft, draft.open("wb") as file:
            torch.save(_shrunk(place), file)
        entry[processor] = {"compact": {"md5": file_hash(target, "md5")}}
    others = json.loads(listing.read_bytes()) if listing.is_file() else {}
    with replacing(listing) as draft:
        draft.write_text(json.dumps(others | {language: entry}, indent=1), encoding="utf-8")


def _shrunk(place: Path) -> dict:
    """Half precision and no optimizer state. A tagger is the mean of its last checkpoints."""
    model = torch.load(place / "model.pt", weights_only=True)
    last = sorted(place.glob("model_[0-9]*.pt"), key=lambda path: int(path.stem.split("_")[1]))[-AVERAGED_TAGGERS:]
    weights = [torch.load(path, weights_only=True)["model"] for path in last] or [model["model"]]
    for name, tensor in (model["model"] or {}).items():
        if tensor.is_floating_point():
            model["model"][name] = torch.stack([each[name] for each in weights]).mean(dim=0).half()
    return {key: value for key, value in model.items() if "optimizer" not in key and "scheduler" not in key}
