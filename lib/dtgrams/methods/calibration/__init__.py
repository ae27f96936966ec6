"""Turning scores into probabilities, likelihood ratios and abstentions."""
