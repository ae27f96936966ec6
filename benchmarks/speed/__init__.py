"""The speed benchmarks, which `make bench` runs.

Each part times a piece of dtgrams beside a peer, which is another way to do the same work, on the same input and
cores. A part is a module whose function `measure` takes a `Bench` and yields rows of one table.
"""
