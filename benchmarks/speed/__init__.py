"""`make bench`: each stage beside its peer, in one run, on the same input and cores."""
