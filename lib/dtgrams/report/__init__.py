"""Present results to people, as HTML pages, SVG figures and CSV tables.

The package `pipeline` has the report of the Spark pipeline, and `study` has the reports of `dtgrams crossval` and
`dtgrams explore`. `grams` explains in words and drawings the short patterns that methods count. `explanation.py`
explains the answers of `dtgrams attribute`, and the other modules hold what all pages share.
"""
