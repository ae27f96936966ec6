"""The pipeline: one module a stage, and the runner that skips finished work."""
