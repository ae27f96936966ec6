"""The tutorial's commands print what it quotes, the manual's links lead somewhere, and its reference is complete."""

import re
import shlex
import subprocess
from importlib import import_module

import pandas as pd
import pytest
import yaml

import dtgrams as package
from dtgrams.cli.arguments import argument_parser
from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
RESULT_CLASSES = ["Answer", "Attribution", "Verification"]


def test_the_tutorial(tmp_path, monkeypatch, dtgrams):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/tutorial.md").read_text()

    def run(line):
        """Run one line of a shell block, and return what it prints."""
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            return ""
        if program == "dtgrams":
            status, output, errors = dtgrams(*arguments)
            assert status == 0, errors
            return output
        return subprocess.check_output([program, *arguments], text=True)

    last_output = ""
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "sh":
            for line in block.splitlines():
                last_output = run(line)
        elif kind == "text":
            assert block in last_output
        elif kind == "python":
            exec(block, {})

    # The rest checks what the prose says about the files that the commands wrote.
    letter, pamphlet, serial = pd.read_csv("answers.csv").probability
    assert f"{letter:.2f} for the letter, {pamphlet:.2f} for the pamphlet and {serial:.2f} for" in page
    assert pd.read_csv("accuracy/tests.csv").p.min() > 0.05
    nodes = pd.read_csv("pictures/consensus.csv", index_col="node")
    parents = nodes.set_index("text").parent
    root = 1
    assert parents["pamphlet"] == parents["serial"] == root
    assert set(nodes[nodes.parent == parents["letter"]].group.dropna()) == {"B"}


def anchors_of(page):
    """Return the anchors that GitHub and the site give to a page's headings."""
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            assert anchor in anchors_of(target), f"{file}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_quoted_commands_have_the_quoted_options(page):
    commands = argument_parser()._subparsers._group_actions[0].choices
    for command, rest in re.findall(r"^dtgrams (\w+)([^#\n]*)", page.read_text(), re.MULTILINE):
        # The options of `models` belong to its subcommands.
        if command in commands and command != "models":
            assert set(re.findall(r"--[\w-]+", rest)) <= commands[command]._option_string_actions.keys()


def test_the_reference_has_every_public_name_once():
    pages = "".join(page.read_text() for page in ROOT.glob("docs/reference*.md"))
    entries = re.findall(r"^::: (\S+)\n +options: \{heading: ([\w.]+),", pages, re.MULTILINE)
    public_names = [f"dtgrams.{name}" for name in package.__all__]
    public_names += [f"dtgrams.spark.{name}" for name in import_module("dtgrams.spark").__all__]

    assert sorted(heading for _, heading in entries) == sorted(public_names + RESULT_CLASSES)
    # `make docs` fails on a path that leads nowhere, but would accept the path of another object.
    for path, heading in entries:
        assert path.split(".")[-1] == heading.split(".")[-1]


def test_the_citation_and_the_changelog_have_this_version(dtgrams):
    version = yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"]
    assert dtgrams("--version").out == f"dtgrams {version}\n"
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
