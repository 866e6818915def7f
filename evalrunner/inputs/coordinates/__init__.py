"""Parse and validate geographic coordinates and place names."""
