"""The pages and figures of `crossval` and `explore`."""
