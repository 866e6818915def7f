"""Utilities that every other package can use: errors, logging, paths, arrays, text and threads."""
