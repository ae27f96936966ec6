"""Scripts that measure dtgrams, fit its built-in constants, and rebuild its shipped data and the manual's pictures.

Run one as `python -m benchmarks.NAME`. The manual's pages on results and speed give the commands and their figures.
"""
