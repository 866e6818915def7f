"""Baselines and reference models, which predict the test items from training data."""
