"""The commands `dtgrams grams`, `dtgrams graph` and `dtgrams generate`."""

import json
from argparse import Namespace
from pathlib import Path

from dtgrams.api.grams import count_grams, draw_graph
from dtgrams.cli.shared_arguments import word_options
from dtgrams.corpus.synthetic.dump import write_dump
from dtgrams.corpus.synthetic.tutorial import write_corpus
from dtgrams.output import check_targets, text_output
from dtgrams.progress import log


def grams(arguments: Namespace) -> None:
    """Print the counts of a text's grams as JSON.

    A gram is a short pattern of characters, words or tags. A feature is a kind of gram, such as character 3-grams.
    """
    features = [name for names in arguments.feature for name in names.split(",")]
    counts = count_grams(
        arguments.file,
        features,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
        **word_options(arguments),
    )
    print(json.dumps(counts, indent=1))


def graph(arguments: Namespace) -> None:
    """Write a text's integrated syntactic graph, which merges its sentences' dependency trees, as an SVG file."""
    # Fail before the work if the output cannot be written, or would overwrite an input.
    check_targets(arguments.out, inputs=[arguments.file, arguments.wordnet])
    picture = draw_graph(
        arguments.file,
        feature_set=arguments.feature_set,
        wordnet=arguments.wordnet,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
    )
    with text_output(arguments.out) as file:
        file.write(picture)


def generate(arguments: Namespace) -> None:
    """Write the demo's synthetic Reddit dump, or with `--corpus` the tutorial's texts."""
    folder = Path(arguments.out)
    if arguments.corpus:
        log.info(f"wrote {write_corpus(folder):,} synthetic texts to {arguments.out}")
    else:
        log.info(f"wrote {write_dump(folder):,} synthetic comments to {arguments.out}")
