"""The report of a suite: the same systems on several data sets."""

from evalrunner.report.suite.outline import build_suite_document

__all__ = ["build_suite_document"]
