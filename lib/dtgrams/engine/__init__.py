"""What every stage shares: the `Stage` declaration, `sync`, the runner, the ledger, progress and worker helpers."""
