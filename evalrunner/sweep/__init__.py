"""Evaluates every combination of the swept values, and summarizes how the results differ."""
