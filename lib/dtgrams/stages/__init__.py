"""The pipeline: one module a stage, and the runner that skips finished work."""

STAGE_NAMES = ("ingest", "select", "translate", "parse", "count", "weight", "evaluate", "report")
