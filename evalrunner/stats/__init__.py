"""Estimates, their intervals and significance tests, and rank correlation. It does no I/O.

The forms of estimate are in `evalrunner.stats.estimates`. The imports are lazy, so that those load without SciPy.
"""

lazy from evalrunner.stats.analysis import PairedAnalysis
lazy from evalrunner.stats.concordance import compute_concordance
lazy from evalrunner.stats.elementary_tests import adjust_holm, round_off_noise
lazy from evalrunner.stats.kendall import MIN_SYSTEMS, compute_tau_b
lazy from evalrunner.stats.methods import METHODS, Method, list_method_ids
lazy from evalrunner.stats.outcomes import Comparisons
lazy from evalrunner.stats.pairs import Pairs
lazy from evalrunner.stats.planning import POWER, compute_required_item_count
lazy from evalrunner.stats.references import REFERENCES, Reference
lazy from evalrunner.stats.samples import PairedSample
lazy from evalrunner.stats.sampling_units import SamplingUnits
lazy from evalrunner.stats.significance_tests import SIGNIFICANCE_TESTS, SignificanceTestInput

__all__ = [
    "METHODS",
    "MIN_SYSTEMS",
    "POWER",
    "REFERENCES",
    "SIGNIFICANCE_TESTS",
    "Comparisons",
    "Method",
    "PairedAnalysis",
    "PairedSample",
    "Pairs",
    "Reference",
    "SamplingUnits",
    "SignificanceTestInput",
    "adjust_holm",
    "compute_concordance",
    "compute_required_item_count",
    "compute_tau_b",
    "list_method_ids",
    "round_off_noise",
]
