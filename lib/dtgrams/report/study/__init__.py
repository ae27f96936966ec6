"""The pages and figures of `dtgrams.crossval` and `dtgrams.explore`, whose result is called a study."""
