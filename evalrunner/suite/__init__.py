"""Suites: the same systems on several data sets, each of which is a job, with one table over all of them."""
