"""Download Stanza's official models into the user's cache.

A folder of models has a listing, Stanza's `resources.json`, which names the model files and their checksums. Each
model serves a processor, one step of Stanza's pipeline, such as `pos`.
"""

import json
import tempfile
from pathlib import Path

from dtgrams.errors import LanguageError
from dtgrams.output import writing_atomically
from dtgrams.progress import log
from dtgrams.syntax.listing import IDENTITY_LEMMATIZER, LISTING_FILE, file_hash, read_listing
from dtgrams.syntax.models import WITHOUT_A_PARSER, Models

_MAX_CAUSE_CHARS = 300


def download(models: Models, language: str) -> None:
    """Download one language's models into `models.folder`, and raise `LanguageError` if that fails.

    If Stanza has no parser for the language, no model is downloaded and no error is raised.

    Every download fetches the listing again. Stanford replaces weights within a release of Stanza, so with an old
    listing the checksums would never match.
    """
    try:
        models.folder.mkdir(parents=True, exist_ok=True)
        # Stanza keeps a download whose checksum is wrong, so download elsewhere and move the files on success.
        with tempfile.TemporaryDirectory(dir=models.folder) as scratch:
            downloaded = Models(models.name, Path(scratch))
            _download_with_stanza(downloaded, language)
            _move_into_cache(downloaded.folder, models.folder, downloaded.codes(language))
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:_MAX_CAUSE_CHARS]}"
        fetch = (
            f"`dtgrams models fetch {language} --to FOLDER` on a machine that is online, "
            "and pass that folder with --models"
        )
        if Models.named("compact").has(language):
            remedy = f"Use --models compact for the small bundled ones, or run {fetch}"
        else:
            remedy = f"Run {fetch}"
        raise LanguageError(
            f"no parser for the language '{language}': Stanza's official models could not be downloaded "
            f"({cause}). {remedy}. {WITHOUT_A_PARSER}"
        ) from error


def _download_with_stanza(models: Models, language: str) -> None:
    """Download the listing into `models.folder`, and then the model files that it names for the language."""
    import stanza

    try:
        # With no processor named, Stanza downloads only the listing.
        stanza.download(language, str(models.folder), package=None, processors={}, verbose=False)
    except ValueError:
        # Stanza also raises this for a language that the listing lacks, which is not a failed download.
        if not read_listing(models.folder):
            raise
    for code in models.codes(language):
        # The identity lemmatiser, which takes each word for its lemma, has no file, and asking for one fails.
        processors = {name: model for name, model in models.processors(code).items() if model != IDENTITY_LEMMATIZER}
        if processors:
            log.info(f"downloading {models.label} for '{code}'")
            stanza.download(code, str(models.folder), package=None, processors=processors, download_json=False)


def _move_into_cache(download_folder: Path, cache_folder: Path, codes: list[str]) -> None:
    """Move the downloaded files into the cache, and update the cache's listing.

    `codes` are Stanza's codes for the downloaded language, of which Chinese may have two. Other languages that are
    already in the cache keep their old entries in the listing, because those entries describe the cached files.
    """
    new_listing = read_listing(download_folder)
    kept_entries = {
        code: entry
        for code, entry in read_listing(cache_folder).items()
        if code not in codes and (cache_folder / code).is_dir()
    }
    for code in codes:
        _delete_outdated_files(cache_folder / code, new_listing.get(code, {}))
    for file in download_folder.rglob("*.pt"):
        target = cache_folder / file.relative_to(download_folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
    with writing_atomically(cache_folder / LISTING_FILE) as draft:
        draft.write_text(json.dumps(new_listing | kept_entries), encoding="utf-8")


def _delete_outdated_files(language_folder: Path, entry: dict) -> None:
    """Delete the model files whose checksums differ from those in the language's new `entry` in the listing.

    Otherwise an old tagger could be left beside new word embeddings, with which it would give nonsense.
    """
    for file in language_folder.glob("*/*.pt"):
        listed_checksum = entry.get(file.parent.name, {}).get(file.stem, {}).get("md5")
        if file_hash(file, "md5") != listed_checksum:
            file.unlink()
