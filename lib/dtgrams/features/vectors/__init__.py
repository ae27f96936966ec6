"""Sparse vectors of gram counts, and arithmetic on them."""
