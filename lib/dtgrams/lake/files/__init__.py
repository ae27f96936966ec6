"""The plain files beside a lake's Delta tables: its key, state, lock and run records. Nothing here needs Spark."""
