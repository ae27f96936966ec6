"""The tutorial's commands give what it says, and the manual's links lead somewhere."""

import re
import shlex
import subprocess

import pandas as pd
import pytest
import yaml

from dtgrams.cli.arguments import argument_parser
from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_tutorial(tmp_path, monkeypatch, dtgrams):
    monkeypatch.chdir(tmp_path)
    page, printed = (ROOT / "docs/tutorial.md").read_text(), ""
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "text":
            assert block in printed
        elif kind == "python":
            exec(block, {})
        for program, *arguments in map(shlex.split, block.splitlines() if kind == "sh" else ()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "dtgrams":
                status, printed, problem = dtgrams(*arguments)
                assert status == 0, problem
            else:
                printed = subprocess.check_output([program, *arguments], text=True)
    assert (
        "{:.2f} for the letter, {:.2f} for the pamphlet and {:.2f} for".format(*pd.read_csv("answers.csv").probability)
        in page
    )
    assert pd.read_csv("accuracy/tests.csv").p.min() > 0.05
    nodes = pd.read_csv("pictures/consensus.csv", index_col="node")
    parents = nodes.set_index("text").parent
    assert parents["pamphlet"] == parents["serial"] == 1
    assert set(nodes[nodes.parent == parents["letter"]].group.dropna()) == {"B"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    content = page.read_text()
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", content):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
            anchor
        )
    commands = argument_parser()._subparsers._group_actions[0].choices
    for command, rest in re.findall(r"^dtgrams (\w+)([^#\n]*)", content, re.MULTILINE):
        if command in commands and command != "models":
            assert set(re.findall(r"--[\w-]+", rest)) <= commands[command]._option_string_actions.keys()


def test_the_citation_has_this_version(dtgrams):
    assert f"dtgrams {yaml.safe_load((ROOT / 'CITATION.cff').read_text())['version']}\n" == dtgrams("--version").out
