"""The attribution methods. Each takes texts and returns a score for every candidate."""
