"""Distances and geometric medians on the sphere."""
