"""Measuring how well methods do: the splits into known and tested texts, the scores, and their significance."""
