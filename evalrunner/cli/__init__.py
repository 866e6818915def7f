"""The command line: argument parsing, the commands, and their console output."""
