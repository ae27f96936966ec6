"""Stanza's download site, on loopback."""

import http.server
import json
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import stanza

from benchmarks.random_models import publish
from dtgrams.syntax.models import Models
from support import serving

COMPACT = Models.named("compact")


class Site(NamedTuple):
    folder: Path
    url: str


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def model_site(root, monkeypatch):
    """An empty site from which Stanza downloads, into an empty cache."""
    with serving(partial(QuietHandler, directory=root / "site")) as url:
        monkeypatch.setattr(stanza, "download", partial(stanza.download, resources_url=url))
        monkeypatch.setenv("DTGRAMS_MODEL_DIR", str(root / "cache"))
        yield Site(root / "site", url)


def add_language(site, language, weights=None, edit=lambda entry: None):
    """Publish a compact language's weights, under its own code or another. `edit` may change the listing's entry."""
    file = site.folder / "resources.json"
    shutil.copytree(COMPACT.folder / (weights or language), site.folder / language, dirs_exist_ok=True)
    entry = json.loads((COMPACT.folder / "resources.json").read_text())[weights or language]
    edit(entry)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | {language: entry}))
    publish(*site)
