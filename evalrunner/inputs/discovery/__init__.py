"""Resolve settings to the files, directories and in-memory objects to read."""
