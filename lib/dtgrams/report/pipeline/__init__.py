"""The pipeline's report, and the output of `dtgrams status`."""
