"""The machinery that all stages of the pipeline share.

A stage is declared as a `Stage`, and is given a `Run` with the tables and settings to work on. The module `runner` runs
the stages in order, `freshness` decides which can be skipped, `sync` computes the rows that a stage's tables lack, and
`ledger` records what each stage did.
"""
