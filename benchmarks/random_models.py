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

EMBEDDED_WORDS = 250_000
EMBEDDING_SIZE = 100
_CHARACTER_MODELS = ("forward_charlm", "backward_charlm")
_TRAINING_OPTIONS = (
    "--train_file all.conllu --eval_file all.conllu --output_file out.conllu --max_steps 2 --eval_interval 2"
)


def write_site(site: Path, language: str, conllu: str, packages: tuple[str, ...] = ("default", FAST_PACKAGE)) -> None:
    """Write stand-in models to a folder that is laid out like Stanza's download site.

    Args:
        site: The folder to write.
        language: A language that the compact models cover.
        conllu: Parsed text in the CoNLL-U format, which gives the vocabularies.
        packages: The names of the Stanza packages to make. Only "default" uses the character models.
    """
    language_folder = site / language
    work = site.with_name(f"{site.name}-work")
    work.mkdir(parents=True)
    (work / "all.conllu").write_text(conllu, encoding="utf-8")
    Models.named("compact").copy([language], site)
    torch.manual_seed(0)
    words = sorted({line.split("\t")[1] for line in conllu.splitlines() if "\t" in line})
    _write_embeddings(language_folder / "pretrain/random.pt", words)
    _write_character_models(language_folder, words)

    listing = json.loads((site / "resources.json").read_text())[language]
    compact_package = listing["packages"]["default"]
    listing["packages"] = {}
    for package in packages:
        model_name = f"{package}_random"
        dependencies = _train_tagger_and_parser(language_folder, model_name, package == "default", work)
        for processor in ("pos", "depparse"):
            listing[processor][model_name] = {"dependencies": dependencies}
        listing["packages"][package] = compact_package | {"pos": model_name, "depparse": model_name}
    for file in language_folder.glob("*/*.pt"):
        models_of_kind = listing.setdefault(file.parent.name, {})
        models_of_kind.setdefault(file.stem, {})["md5"] = file_hash(file, "md5")
    (site / "resources.json").write_text(json.dumps({language: listing}))


def publish(site: Path, url: str) -> None:
    """Prepare a site to be served at `url`, by writing its listing under the name that Stanza asks a server for."""
    listing = json.loads((site / "resources.json").read_text())
    listing["url"] = url + "/{lang}/{filename}"
    (site / f"resources_{DEFAULT_RESOURCES_VERSION}.json").write_text(json.dumps(listing))


def _train_tagger_and_parser(
    language_folder: Path, model_name: str, uses_character_models: bool, work: Path
) -> list[dict[str, str]]:
    """Train both models for two steps, and return the models that they depend on, as Stanza's listing names them."""
    dependencies = ["pretrain"]
    options = f"{_TRAINING_OPTIONS} --wordvec_pretrain_file {language_folder}/pretrain/random.pt"
    if uses_character_models:
        dependencies += _CHARACTER_MODELS
        options += " --charlm --charlm_shorthand random"
        options += f" --charlm_forward_file {language_folder}/forward_charlm/random.pt"
        options += f" --charlm_backward_file {language_folder}/backward_charlm/random.pt"
    for processor, extra_options in (("pos", ""), ("depparse", " --no_checkpoint")):
        run_trainer(processor, language_folder.name, options + extra_options, work)
        shutil.move(work / processor / "model.pt", language_folder / processor / f"{model_name}.pt")
    return [{"model": kind, "package": "random"} for kind in dependencies]


def _write_embeddings(file: Path, words: list[str]) -> None:
    """Write random word embeddings. Made-up words pad the vocabulary to the size of an official one."""
    real_words = sorted({word.lower() for word in words})
    padding = [f"w{number}" for number in range(EMBEDDED_WORDS - len(real_words))]
    vocabulary = PretrainedWordVocab(real_words + padding, lower=True)
    Pretrain(vocab=vocabulary, emb=torch.randn(len(vocabulary), EMBEDDING_SIZE)).save(str(file))


def _write_character_models(folder: Path, words: list[str]) -> None:
    vocabulary = {"char": CharVocab([list(" \n" + "".join(words))])}
    for kind in _CHARACTER_MODELS:
        model = CharacterLanguageModel(charlm.parse_args([]), vocabulary, is_forward_lm=kind == "forward_charlm")
        model.save(str(folder / kind / "random.pt"))
