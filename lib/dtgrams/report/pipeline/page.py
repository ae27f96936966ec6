"""Put together the pipeline's report: an HTML page, its figures as SVG files, and its numbers as CSV files.

The report is about a lake, the pipeline's set of tables. A pair is two domains (languages or subreddits) that are
compared, and a draw is a random choice of its authors and documents. A result is one method's mean score over a pair's
draws. The name `paper` refers to the DT-grams paper (Murauer and Specht 2021), whose tables the report rebuilds.
"""

import json

from dtgrams.report.citations import MethodNote, describe_method, encoder_sentences, method_note, parser_sentence
from dtgrams.report.pages import render
from dtgrams.report.pipeline.csv_files import csv_files
from dtgrams.report.pipeline.figures import curve_name, draw_figures
from dtgrams.report.pipeline.findings import Findings
from dtgrams.report.pipeline.paper import paper_tables
from dtgrams.report.pipeline.summary import compare_with_subject, group_by_pair, headline_results, rank_and_test


def lake_report(findings: Findings) -> dict[str, str]:
    """Return the content of each of the report's files, by the file's name.

    `index.html` comes last, so that a caller who writes the files in order writes it after all that it links to.
    """
    # Results are tested against a baseline, the paper's recipe: a linear SVM on the feature that this setting names.
    # A feature is the kind of pattern that is counted.
    recipe = findings.settings["evaluate"]["recipe"]
    ranked_by_pair = {pair: rank_and_test(results, recipe) for pair, results in group_by_pair(findings.results).items()}
    curves_by_pair = {}
    for pair in ranked_by_pair:
        points = [point for point in findings.curves if point.pair == pair]
        if points:
            curves_by_pair[pair] = points
    paper = paper_tables(findings.results)
    figures = draw_figures(paper, curves_by_pair)

    # These are the few results that the page leads with.
    headlines_by_pair = {pair: headline_results(results, recipe) for pair, results in ranked_by_pair.items()}
    subject_rows = compare_with_subject(headlines_by_pair)

    files = csv_files(findings, ranked_by_pair, paper, subject_rows)
    for name, svg in figures.items():
        files[f"{name}.svg"] = svg
    files["index.html"] = render(
        "report.html",
        **vars(findings),
        ranked_by_pair=ranked_by_pair,
        headlines_by_pair=headlines_by_pair,
        subject_rows=subject_rows,
        curves_by_pair=curves_by_pair,
        paper=paper,
        figures=figures,
        curve_name=curve_name,
        note=_describe_evaluation(findings),
        settings_text=json.dumps(findings.settings, indent=1),
    )
    return files


def _describe_evaluation(findings: Findings) -> MethodNote:
    """Return a paragraph for users to quote, on the protocol, the parser, each method and the statistical tests.

    `method_note` turns a key such as `[@holm1979:]` into a citation.
    """
    protocol = findings.settings["evaluate"]
    domain = findings.settings["select"]["domain"]
    sentences = [
        f"The protocol is that of [@murauer2021:]. Each of {protocol['draws']} random draws took up to "
        f"{protocol['authors']} authors, and up to {protocol['documents']} documents for each author and {domain}. "
        f"Methods were trained on one {domain} and tested on the other, in both directions.",
        # `findings.models` names the parser and its models.
        parser_sentence(findings.models),
    ]
    # `result.model` is the name of an attribution method, such as `svm`.
    models = sorted({result.model for result in findings.results})
    sentences += [describe_method(model) for model in models]
    if any("+encoder" in model for model in {*models, *(point.model for point in findings.curves)}):
        sentences.append(encoder_sentences(findings.settings["encoder"], findings.settings["with_subject"]))
    sentences.append(
        "Because draws share authors and documents, confidence intervals were obtained by resampling authors rather "
        "than draws. Significance tests were paired by author, and corrected for multiple testing as in [@holm1979:]."
    )
    return method_note(sentences)
