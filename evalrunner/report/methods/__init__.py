"""The methods paragraph of an evaluation, and its bibliography."""

from evalrunner.report.methods.paragraph import build_section

__all__ = ["build_section"]
