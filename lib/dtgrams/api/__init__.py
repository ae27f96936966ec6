"""What users call. The command line parses arguments, calls these and prints."""
