"""Locating or downloading the files of an encoder, which is a Hugging Face model that turns tokens into vectors.

A hash of the weights tells one encoder from another. This module does not import PyTorch, which takes seconds to load.
"""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.errors import DtgramsError, SettingsError, import_extra
from dtgrams.hashing import digest
from dtgrams.progress import log

# Raise this when the states change, so that they are computed again. The shipped statistics must then be rebuilt.
_REVISION = 1
# A name may end in the number of the layer to use.
_NAME_AND_LAYER = re.compile(r"(?P<source>.+?)(:(?P<layer>\d{1,3}))?", re.DOTALL)
# The first of these kinds of file that a model has holds its weights.
_WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
_TOKENIZER_PATTERNS = ("tokenizer.json", "vocab.*", "*.model")
_SETTINGS_PATTERNS = ("*.json", "*.txt", "*.model")


@dataclass(frozen=True)
class EncoderFiles:
    """An encoder on this machine.

    Attributes:
        name: What the user called it.
        folder: The folder with its files.
        layer: The layer whose states are used, counted from 1. None means the one at two thirds of its depth.
        fingerprint: A hash of its weights and of the layer. It is the same for a copy in any other folder.
    """

    name: str
    folder: Path
    layer: int | None
    fingerprint: str


def encoder_name(encoder: bool | str | os.PathLike | None, with_subject: bool | None = None) -> str | None:
    """Return the name of the encoder that a user's two options ask for, or None if they ask for none."""
    if not encoder:
        return DEFAULT_ENCODER if with_subject else None
    if encoder is True or encoder == "default":
        return DEFAULT_ENCODER
    if not isinstance(encoder, str | os.PathLike):
        raise SettingsError(f"the encoder must be True, a model's name or a folder, not {encoder!r:.40}")
    return os.path.expanduser(encoder)


def is_encoder_folder(name: str) -> bool:
    return os.path.isdir(_split_name(name)[0])


def encoder_label(name: str) -> str:
    """Return an encoder's name for a report. A folder's path is left out, since it may hold a user's name."""
    return Path(name).name if os.path.isabs(name) or is_encoder_folder(name) else name


def find_encoder(name: str) -> EncoderFiles:
    """Return the encoder in a folder or of that name on the hub, after downloading it if this machine lacks it.

    A copy that was downloaded before is used as it is, so the states do not change when its publisher updates it.
    """
    return installed_encoder(name) or _download(name)


def installed_encoder(name: str) -> EncoderFiles | None:
    """Return the encoder if it needs no download. Raise if the name is neither a model's nor an encoder's folder."""
    source, _ = _split_name(name)
    if os.path.isdir(source):
        if encoder := encoder_in(Path(source).absolute(), name):
            return encoder
        raise SettingsError(
            f"the folder {source} has no encoder: it needs config.json, a tokenizer, and model.safetensors or "
            "pytorch_model.bin. If it is meant as the input, put it before --encoder"
        )
    if os.path.exists(source):
        raise SettingsError(f"{source} is a file, and not an encoder. If it is the input, put it before --encoder")
    hub = import_extra("huggingface_hub", "encoder")
    try:
        import_extra("huggingface_hub.utils", "encoder").validate_repo_id(source)
    except ValueError as error:
        raise SettingsError(f"the encoder {source} is neither a folder nor the name of a Hugging Face model") from error
    config_file = hub.try_to_load_from_cache(source, "config.json")
    return encoder_in(Path(config_file).parent, name) if isinstance(config_file, str) else None


def encoder_in(folder: Path, name: str) -> EncoderFiles | None:
    """Return the encoder in a folder, or None if some of its files are missing. `name` may choose the layer."""
    weight_files = _weight_files(folder)
    has_tokenizer = any(any(folder.glob(pattern)) for pattern in _TOKENIZER_PATTERNS)
    if not (weight_files and has_tokenizer and (folder / "config.json").is_file()):
        return None
    _, layer = _split_name(name)
    hashes = [_file_hash(file, file.stat().st_mtime_ns) for file in weight_files]
    return EncoderFiles(name, folder, layer, digest(_REVISION, hashes, layer))


def _split_name(name: str) -> tuple[str, int | None]:
    """Return the model and the layer in a name such as `FacebookAI/xlm-roberta-base:6`."""
    match = _NAME_AND_LAYER.fullmatch(name)
    if not match:
        raise SettingsError("the encoder's name is empty")
    return match["source"], int(match["layer"]) if match["layer"] else None


def _download(name: str) -> EncoderFiles:
    source, _ = _split_name(name)
    hub = import_extra("huggingface_hub", "encoder")
    # Without this library the download would be in vain.
    import_extra("transformers", "encoder")
    log.info(f"downloading the encoder {source} from the Hugging Face hub")
    try:
        # The weights come last, so that a copy that has them is complete. Subfolders hold other formats of the model.
        for patterns in (_SETTINGS_PATTERNS, *([pattern] for pattern in _WEIGHT_PATTERNS)):
            folder = Path(hub.snapshot_download(source, allow_patterns=list(patterns), ignore_patterns=["*/*"]))
            if encoder := encoder_in(folder, name):
                return encoder
    # The hub's errors have no common base class, and depend on the HTTP library of its version.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise DtgramsError(
            f"could not download the encoder {source} ({cause}). Check its name, or give a folder with a copy"
        ) from error
    raise SettingsError(f"{source} is not an encoder for PyTorch: it lacks config.json, a tokenizer or the weights")


def _weight_files(folder: Path) -> list[Path]:
    for pattern in _WEIGHT_PATTERNS:
        if files := sorted(folder.glob(pattern)):
            return files
    return []


@cache
def _file_hash(file: Path, modified: int) -> str:
    """Return a file's SHA-256 hash. `modified` serves only to keep a changed file's old hash from being reused."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
