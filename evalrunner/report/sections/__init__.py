"""The standard report sections of every task that compares systems."""
