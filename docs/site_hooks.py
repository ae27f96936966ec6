"""A hook for MkDocs, which adapts the manual's Markdown to a site that holds only the folder `docs/`."""

import re
from typing import Any

_LINK_OUT_OF_DOCS = re.compile(r"\[(?P<label>[^\]]+)\]\(\.\./(?P<path>[^)#]+)(?:#[^)]*)?\)")


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replace each link to a file outside `docs/` with its label and the file's path in the repository.

    tests/unit/test_manual.py checks that these files exist.
    """
    return _LINK_OUT_OF_DOCS.sub(_name_the_file, markdown)


def _name_the_file(link: re.Match[str]) -> str:
    if link["label"].strip("`") == link["path"]:
        return f"`{link['path']}`"
    return f"{link['label']} (`{link['path']}` in the repository)"
