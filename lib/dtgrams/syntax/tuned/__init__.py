"""Stanza's networks, driven without its per-word objects and its slow tree decoding.

Each module stands in for one of Stanza's processors and gives the same output. Stanza itself is never changed.
"""
