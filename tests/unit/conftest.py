import pytest


@pytest.fixture(scope="session")
def compact(tmp_path_factory):
    """Options for commands that parse. The tests share their parses."""
    return "--models", "compact", "--cache", tmp_path_factory.mktemp("parses")
