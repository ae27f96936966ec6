"""The speed of single stages of the pipeline."""
