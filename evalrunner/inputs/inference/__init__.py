"""Infer what a file does not declare: its CSV dialect and the role of each column."""
