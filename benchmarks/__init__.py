"""Measurements. Run them as modules, from the checkout: `python -m benchmarks.speed`."""
