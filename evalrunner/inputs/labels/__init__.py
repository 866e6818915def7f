"""Parse and validate class labels, ordinal levels and cluster names."""
