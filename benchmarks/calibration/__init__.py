"""Measures the coverage, false positives, power and width of the intervals and of the test `paired`."""
