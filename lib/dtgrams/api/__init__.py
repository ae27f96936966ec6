"""The functions that users call. The command line only parses arguments, calls these functions and prints."""
