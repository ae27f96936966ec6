"""The report that the Spark pipeline writes, and the output of `dtgrams status`.

Nothing here uses Spark. The pipeline's report stage collects the numbers, and `page.py` turns them into files.
"""
