"""What a lake keeps in plain files: its key, state, lock and run records. Nothing here needs Spark."""
