"""The task for precomputed scores, such as a table from a paper."""
