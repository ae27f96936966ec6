"""Stand-ins for Stanza's official models, where those cannot be downloaded.

The tagger, the parser, the embeddings and the character models have the architecture and sizes that Stanza's trainers
give by default, with weights that are random or have had two steps of training. The tokenizer and the lemmatiser are
the compact ones: random ones would cut sentences and spell lemmas of lengths that no real text has.
"""

import json
import shutil
from pathlib import Path

import torch
from stanza.models import charlm
from stanza.models.common.char_model import CharacterLanguageModel
from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
from stanza.models.common.vocab import CharVocab
from stanza.resources.common import DEFAULT_RESOURCES_VERSION

from dtgrams.syntax.listing import file_hash
from dtgrams.syntax.models import FAST_PACKAGE, Models
from dtgrams.syntax.training import run_trainer

EMBEDDED_WORDS, EMBEDDING_SIZE = 250_000, 100
_CHARACTER_MODELS = ("forward_charlm", "backward_charlm")
_TRAINING = "--train_file all.conllu --eval_file all.conllu --output_file out.conllu --max_steps 2 --eval_interval 2"


def write_site(site: Path, language: str, conllu: str, packages: tuple[str, ...] = ("default", FAST_PACKAGE)) -> None:
    """A folder in the layout of Stanza's download site, for a compact language. `conllu` gives the vocabularies."""
    own, work = site / language, site.with_name(f"{site.name}-work")
    work.mkdir(parents=True)
    (work / "all.conllu").write_text(conllu, encoding="utf-8")
    Models.named("compact").copy([language], site)
    torch.manual_seed(0)
    words = sorted({line.split("\t")[1] for line in conllu.splitlines() if "\t" in line})
    _write_embeddings(own / "pretrain/random.pt", words)
    _write_character_models(own, words)
    entry = json.loads((site / "resources.json").read_text())[language]
    small, entry["packages"] = entry["packages"]["default"], {}
    for package in packages:
        needs, options = ["pretrain"], f"{_TRAINING} --wordvec_pretrain_file {own}/pretrain/random.pt"
        if package == "default":
            needs += _CHARACTER_MODELS
            options += f" --charlm --charlm_shorthand random --charlm_forward_file {own}/forward_charlm/random.pt"
            options += f" --charlm_backward_file {own}/backward_charlm/random.pt"
        for processor, extra in (("pos", ""), ("depparse", " --no_checkpoint")):
            run_trainer(processor, language, options + extra, work)
            shutil.move(work / processor / "model.pt", own / processor / f"{package}_random.pt")
            dependencies = [{"model": kind, "package": "random"} for kind in needs]
            entry[processor][f"{package}_random"] = {"dependencies": dependencies}
        entry["packages"][package] = small | dict.fromkeys(("pos", "depparse"), f"{package}_random")
    for file in own.glob("*/*.pt"):
        entry.setdefault(file.parent.name, {}).setdefault(file.stem, {})["md5"] = file_hash(file, "md5")
    (site / "resources.json").write_text(json.dumps({language: entry}))


def publish(site: Path, url: str) -> None:
    """Write the listing under the name that Stanza asks a server for."""
    listing = json.loads((site / "resources.json").read_text()) | {"url": url + "/{lang}/{filename}"}
    (site / f"resources_{DEFAULT_RESOURCES_VERSION}.json").write_text(json.dumps(listing))


def _write_embeddings(file: Path, words: list[str]) -> None:
    known = sorted({word.lower() for word in words})
    vocabulary = PretrainedWordVocab(
        known + [f"w{number}" for number in range(EMBEDDED_WORDS - len(known))], lower=True
    )
    Pretrain(vocab=vocabulary, emb=torch.randn(len(vocabulary), EMBEDDING_SIZE)).save(str(file))


def _write_character_models(folder: Path, words: list[str]) -> None:
    vocabulary = {"char": CharVocab([list(" \n" + "".join(words))])}
    for kind in _CHARACTER_MODELS:
        model = CharacterLanguageModel(charlm.parse_args([]), vocabulary, is_forward_lm=kind == "forward_charlm")
        model.save(str(folder / kind / "random.pt"))
