"""Reading what `attribute` is given: known texts or a saved model, and the unknown texts."""

import os
from dataclasses import replace

from dtgrams.api.attribute.saved_model import (
    ModelOptions,
    SavedModel,
    load_model,
    options_with_model,
)
from dtgrams.api.parsing import read_background
from dtgrams.corpus.attribution_input import AttributionProblem, problem_with_known, read_attribution_input
from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.pan.attribution_problems import attribution_input_paths
from dtgrams.errors import SettingsError
from dtgrams.methods.options import attribution_options


def input_paths(problems: str | None, *inputs: Corpus | None) -> list[str]:
    """Return the files and folders that a call reads, which no output may replace."""
    paths = [str(given) for given in inputs if is_path(given)]
    return paths + attribution_input_paths(problems) if problems else paths


def read_without_model(
    problems: str | None, known: Corpus | None, unknown: Corpus | None, background: Corpus | None, given: ModelOptions
) -> tuple[list[AttributionProblem], SavedModel]:
    """Return the problems, and what a model of the first would hold before any text is parsed."""
    # This checks the method's options before any text is read.
    attribution_options(**given.given())
    other_texts = read_background(background, given.language)
    inputs = read_attribution_input(problems, known, unknown)
    return inputs, SavedModel(inputs[0].known_as_read, other_texts, given, parses={})


def read_with_model(
    path: str,
    problems: str | None,
    known: Corpus | None,
    unknown: Corpus | None,
    background: Corpus | None,
    given: ModelOptions,
) -> tuple[list[AttributionProblem], SavedModel]:
    """Return the one problem that a model makes with the unknown texts, and the model with this call's options."""
    if problems or known is not None or background is not None:
        raise SettingsError(
            "--model has its own known texts and background, so it cannot go with --known, --background "
            "or a folder of problems"
        )
    if unknown is None:
        raise SettingsError("give --unknown, the texts that --model is to attribute")
    saved = load_model(os.path.expanduser(path))
    options = options_with_model(saved.options, given)
    return [problem_with_known(str(path), saved.known, unknown)], replace(saved, options=options)
