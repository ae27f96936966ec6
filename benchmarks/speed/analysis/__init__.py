"""The speed of the analysis commands, the graph classifier and the Spark ML stages."""
