"""A survey of all that the manual shows, for finding the worst gap: each interface on a small and a large input.

Each figure comes from a single run, beside a floor: the least that any program would have to do with the same texts.
"""
