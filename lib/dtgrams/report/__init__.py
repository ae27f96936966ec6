"""Present results to people, as HTML pages, SVG figures and CSV tables.

`pipeline` has the report of the Spark pipeline, `study` has those of `crossval` and `explore`, and `grams` explains
single patterns in words and drawings. The modules beside them hold what all pages share.
"""
