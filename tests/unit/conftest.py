import pytest

from dtgrams.corpus.synthetic.tutorial import write_corpus


@pytest.fixture(scope="session")
def compact(tmp_path_factory):
    """Options for commands that parse. The tests share their parses."""
    return "--models", "compact", "--cache", tmp_path_factory.mktemp("parses")


@pytest.fixture(scope="session")
def tutorial(tmp_path_factory):
    """The folders `known`, `unknown` and `bilingual`. Tests only read them."""
    folder = tmp_path_factory.mktemp("tutorial")
    write_corpus(folder)
    return folder
