"""The registry of statistical methods and its references."""

from evalrunner.stats import METHODS, REFERENCES


def test_methods_cite_every_reference():
    assert {key for method in METHODS.values() for key in method.citations} == set(REFERENCES)
