"""Downloading Stanza's official models into the user's cache."""

import json
import tempfile
from pathlib import Path

from dtgrams.errors import LanguageError
from dtgrams.output import replacing
from dtgrams.progress import log
from dtgrams.syntax.listing import LISTING, file_hash, read_listing
from dtgrams.syntax.models import Models


def download(models: Models, language: str) -> None:
    """Fetch one language's models. Nothing is fetched, and nothing raised, if Stanza has no parser for it.

    Stanford replaces weights within a release, so each download goes by a fresh listing: an old one's checksums
    would fail for ever.
    """
    try:
        models.folder.mkdir(parents=True, exist_ok=True)
        # Stanza keeps a download whose checksum is wrong, so download elsewhere and move the files on success.
        with tempfile.TemporaryDirectory(dir=models.folder) as scratch:
            fetched = Models(models.name, Path(scratch))
            _fetch(fetched, language)
            _move_in(fetched, models.folder, fetched.codes(language))
    except Exception as error:
        compact = "Use --models compact for the small bundled ones, or run" if _is_bundled(language) else "Run"
        raise LanguageError(
            f"no parser for the language '{language}': Stanza's official models could not be downloaded "
            f"({type(error).__name__}: {str(error)[:300]}). {compact} `dtgrams models fetch {language} --to FOLDER` on "
            "a machine that is online, and pass that folder with --models"
        ) from error


def _fetch(models: Models, language: str) -> None:
    import stanza

    try:
        # With no processor named, this brings the listing alone.
        stanza.download(language, str(models.folder), package=None, processors={}, verbose=False)
    except ValueError:
        # It also raises for a language that the listing lacks.
        if not read_listing(models.folder):
            raise
    for code in models.codes(language):
        # An `identity` lemmatiser has no file, and asking for one fails.
        if processors := {name: model for name, model in models.processors(code).items() if model != "identity"}:
            log.info(f"downloading {models.label} for '{code}'")
            stanza.download(code, str(models.folder), package=None, processors=processors, download_json=False)


def _move_in(fetched: Models, folder: Path, codes: list[str]) -> None:
    """Other languages that are already there keep the entries that their files belong to."""
    fresh = read_listing(fetched.folder)
    kept = {code: entry for code, entry in read_listing(folder).items() if (folder / code).is_dir()}
    for code in codes:
        kept.pop(code, None)
        # A tagger of the old release would give nonsense with the embeddings of the new one.
        for file in (folder / code).glob("*/*.pt"):
            if file_hash(file, "md5") != fresh.get(code, {}).get(file.parent.name, {}).get(file.stem, {}).get("md5"):
                file.unlink()
    for file in fetched.folder.rglob("*.pt"):
        target = folder / file.relative_to(fetched.folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
    with replacing(folder / LISTING) as draft:
        draft.write_text(json.dumps(fresh | kept), encoding="utf-8")


def _is_bundled(language: str) -> bool:
    return Models.named("compact").has(language)
